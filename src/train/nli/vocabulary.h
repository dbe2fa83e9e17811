#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "config/run.h"
#include "data/service/nli_store.h"
#include "models/nli/nearest.h"

namespace modex {

struct NliVocabulary {
  /// As NliSpec has them.
  std::vector<std::string> words;
  int64_t training_words = 0;
  Points vectors;

  static auto fields(auto& self) { return std::tie(self.words, self.training_words, self.vectors); }
};

/// Counts the words, and reads or draws their vectors.
NliVocabulary count_training_words(const NliStore& store, const RunConfig& config);
/// Most frequent first.
std::vector<std::string> training_signatures(const NliStore& store);

}  // namespace modex
