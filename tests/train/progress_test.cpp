#include "train/progress.h"

#include <gtest/gtest.h>

#include "config/schedule.h"
#include "core/json.h"

namespace modex::progress_test {
namespace {

Progress after(const std::vector<int>& right, int rows, bool can_choose = true) {
  Progress progress;
  for (const int count : right)
    progress.end_epoch(Scores{rows, {{"exact_match", 1.0 * count / rows}}}, can_choose);
  return progress;
}

TEST(BestEpoch, IsTheLastUnlessDevClearlyPrefersAnEarlierOne) {
  EXPECT_EQ(after({20, 20, 20}, 20).best_epoch, 3);
  EXPECT_EQ(after({12, 9, 8}, 14).best_epoch, 3);
  EXPECT_EQ(after({700, 720, 715}, 1000).best_epoch, 2);
  EXPECT_EQ(after({700, 720, 600}, 1000, false).best_epoch, 3);
}

TEST(BestEpoch, DoesNotSlideDownInSmallSteps) {
  const Progress progress = after({720, 717, 714, 711}, 1000);
  EXPECT_EQ(progress.best_epoch, 2);
  const Progress resumed = progress_from_json(progress_to_json(progress));
  EXPECT_EQ(resumed.peak, 0.72);
  EXPECT_EQ(resumed.peak_epoch, 1);
}

TEST(BestEpoch, OnlyADevSetWithRoomForAGainStopsARun) {
  EXPECT_TRUE(after({720, 720, 719}, 1000).has_stalled(2));
  EXPECT_FALSE(after({720, 720, 719}, 1000).has_stalled(3));
  EXPECT_FALSE(after({720, 720, 719}, 1000).has_stalled(0));
  EXPECT_FALSE(after({995, 995, 995}, 1000).has_stalled(2));
  EXPECT_FALSE(after({3, 3, 3}, 14).has_stalled(2));
}

TEST(AutoSchedule, GivesASmallCorpusEnoughStepsAndLeavesALargeOneAlone) {
  for (const int rows : {1, 7, 60, 300, 1000}) {
    const TrainConfig train = with_schedule({.min_epochs = 8}, rows);
    EXPECT_GE(train.epochs * ((rows + train.batch_size - 1) / train.batch_size), 200) << rows;
  }
  const TrainConfig large = with_schedule({.min_epochs = 8}, 11'514);
  EXPECT_EQ(large.epochs, 8);
  EXPECT_EQ(large.batch_size, 64);
  const TrainConfig given = with_schedule({.epochs = 2, .batch_size = 500}, 60);
  EXPECT_EQ(given.epochs, 2);
  EXPECT_EQ(given.batch_size, 500);
}

}  // namespace
}  // namespace modex::progress_test
