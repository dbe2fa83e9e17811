#include "train/nli/word_dropout.h"

#include <gmock/gmock.h>

#include <algorithm>

namespace modex::word_dropout_test {
namespace {

TEST(DroppedWords, AreTheRareOnesAndTheSameInBothSentences) {
  WordDropout dropout(2);
  dropout.count(std::vector<EncodedPair>{{{1, 2}, {3}}, {{3, 3, 3}, {2}}});
  constexpr int kPairs = 20'000;
  std::vector<double> dropped(3);
  double first_two = 0;
  for (uint64_t key = 0; key < kPairs; ++key) {
    EncodedPair pair{.premise = {1, 2, 3}, .hypothesis = {3, 2, 1}, .key = key};
    dropout.apply(pair);
    std::ranges::reverse(pair.hypothesis);
    ASSERT_EQ(pair.hypothesis, pair.premise);
    for (int32_t i = 0; i < 3; ++i) {
      ASSERT_THAT(pair.premise[i], testing::AnyOf(0, i + 1));
      if (pair.premise[i] == 0) dropped[i] += 1.0 / kPairs;
    }
    if (pair.premise[0] == 0 && pair.premise[1] == 0) first_two += 1.0 / kPairs;
  }
  // The words occur 1, 2 and 4 times.
  EXPECT_THAT(dropped, testing::Pointwise(testing::DoubleNear(0.01), {8.0 / 9, 0.5, 1.0 / 9}));
  EXPECT_NEAR(first_two, 4.0 / 9, 0.01) << "the draws are independent";
}

}  // namespace
}  // namespace modex::word_dropout_test
