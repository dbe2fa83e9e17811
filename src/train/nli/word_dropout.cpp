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
      // A gentler slope would also hide the common words that decide the label.
      const double ratio = static_cast<double>(counts_.at(word)) / alpha_;
      const double chance = 1 / (1 + (ratio * ratio * ratio));
      if (of_pair.fork(word).uniform() < chance) word = 0;
    }
  }
}

}  // namespace modex
