#include "train/nli/word_dropout.h"

#include <iterator>

#include "core/random.h"

namespace modex {

void WordDropout::count(PairBatch pairs) {
  for (const EncodedPair& pair : pairs) {
    for (const std::vector<int32_t>* sentence : {&pair.premise, &pair.hypothesis}) {
      for (const int32_t word : *sentence) {
        if (word >= std::ssize(counts_)) counts_.resize(word + 1);
        ++counts_[word];
      }
    }
  }
}

void WordDropout::apply(EncodedPair& pair) const {
  const Random of_pair = Random(pair.key).fork("words");
  for (std::vector<int32_t>* sentence : {&pair.premise, &pair.hypothesis}) {
    for (int32_t& word : *sentence) {
      const double chance = alpha_ / (alpha_ + static_cast<double>(counts_.at(word)));
      if (of_pair.fork(word).uniform() < chance) word = 0;
    }
  }
}

}  // namespace modex
