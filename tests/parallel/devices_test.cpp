#include "parallel/devices.h"

#include "support/files.h"

namespace modex::devices_test {
namespace {

using Cards = std::vector<std::string>;
using testing::HasSubstr;

TEST(Devices, LocalRankThreeWithOneTwoAndFourVisibleGpus) {
  EXPECT_EQ(gpu_for(3, 1), 0);
  EXPECT_EQ(gpu_for(3, 2), 1);
  EXPECT_EQ(gpu_for(3, 4), 3);
}

TEST(Devices, NcclIsChosenByCardsAndNotByTheirNumbers) {
  EXPECT_TRUE(wants_nccl(CommunicatorKind::kAuto, Cards{"a", "b", "c"}));
  EXPECT_FALSE(wants_nccl(CommunicatorKind::kAuto, Cards{"a", "b", "a"}))
      << "ranks that share a card";
  EXPECT_FALSE(wants_nccl(CommunicatorKind::kAuto, Cards{"a"}));
  EXPECT_FALSE(wants_nccl(CommunicatorKind::kAuto, Cards{"", ""}));
  EXPECT_FALSE(wants_nccl(CommunicatorKind::kMpi, Cards{"a", "b"}));
  EXPECT_TRUE(wants_nccl(CommunicatorKind::kNccl, Cards{"a"}));
}

TEST(Devices, RanksShareACardOverNcclOnlyWhenAskedTo) {
  EXPECT_TRUE(wants_nccl(CommunicatorKind::kNccl, Cards{"a", "a"}));
  EXPECT_TRUE(share_a_card(Cards{"a", "b", "a"}));
  EXPECT_FALSE(share_a_card(Cards{"a", "b"}));
}

TEST(Devices, ARankThatSeesOnlyItsOwnCardIsNoticed) {
  EXPECT_TRUE(misses_cards(1, Cards{"a", "b"})) << "srun --gpus-per-task=1";
  EXPECT_FALSE(misses_cards(2, Cards{"a", "b"}));
  EXPECT_FALSE(misses_cards(1, Cards{"a", "a"}));
}

TEST(Devices, WhatCannotWorkIsRefusedWithItsCause) {
  EXPECT_THAT(input_error_of([] { wants_nccl(CommunicatorKind::kNccl, Cards{"", ""}); }),
              HasSubstr("needs GPUs"));
  EXPECT_THAT(input_error_of([] { wants_nccl(CommunicatorKind::kAuto, Cards{"a", ""}); }),
              HasSubstr("rank 0 has a GPU but rank 1 has none"));
}

}  // namespace
}  // namespace modex::devices_test
