#pragma once

#include <cstdint>
#include <vector>

#include "models/nli/batch.h"

namespace modex {

/// Replaces a word by the unknown word with probability 1 / (1 + (n / alpha)^3), where n is its
/// count in training, so that a network cannot recognise a training pair by its rare words.
class WordDropout {
 public:
  explicit WordDropout(double alpha) : alpha_(alpha) {}

  /// Takes in training pairs. All must come before the first `apply`.
  void count(PairBatch pairs);
  /// The draws follow from the pair's key. A word is dropped wherever the pair has it, or nowhere:
  /// otherwise a hypothesis would seem to speak of something else than its premise.
  void apply(EncodedPair& pair) const;

 private:
  double alpha_;
  /// By the word's number.
  std::vector<int64_t> counts_;
};

}  // namespace modex
