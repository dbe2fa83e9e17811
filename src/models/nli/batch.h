#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <tuple>
#include <vector>

namespace modex {

/// A pair with its words numbered. Neither sentence is empty.
struct EncodedPair {
  std::vector<int32_t> premise;
  std::vector<int32_t> hypothesis;
  int32_t label = 0;
  std::string signature;
  /// The seed of all that training draws for it.
  uint64_t key = 0;

  static auto fields(auto& self) {
    return std::tie(self.premise, self.hypothesis, self.label, self.signature, self.key);
  }
};

using PairBatch = std::span<const EncodedPair>;
using Sentence = std::span<const int32_t>;

inline std::vector<Sentence> premises_of(PairBatch batch) {
  std::vector<Sentence> premises;
  for (const EncodedPair& pair : batch) premises.emplace_back(pair.premise);
  return premises;
}

/// The words of some sentences, end to end.
struct Tokens {
  explicit Tokens(std::span<const Sentence> sentences) : count(std::ssize(sentences)) {
    for (int64_t index = 0; index < count; ++index) {
      for (const int32_t word : sentences[index]) {
        words.push_back(word);
        sentence.push_back(index);
      }
    }
  }

  /// Of sentences.
  int64_t count;
  std::vector<int64_t> words;
  std::vector<int64_t> sentence;
};

}  // namespace modex
