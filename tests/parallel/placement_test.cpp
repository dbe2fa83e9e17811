#include "parallel/placement.h"

#include "parallel/cores.h"
#include "support/files.h"

namespace modex::placement_test {
namespace {

using testing::ElementsAre;

TEST(Balance, PutsTheHeaviestFirstOntoTheLightest) {
  EXPECT_THAT(balance(std::vector<int64_t>{2, 9, 4, 4, 1}, 2), ElementsAre(1, 0, 1, 1, 0));
}

TEST(Placement, EachReplicaHoldsEveryExpertOnce) {
  const std::vector<int64_t> loads(18, 1);
  for (int ranks = 1; ranks <= 24; ++ranks) {
    for (int replicas = 1; replicas <= ranks; ++replicas) {
      const Placement placement(loads, ranks, replicas);
      for (int expert = 0; expert < 18; ++expert) {
        ASSERT_EQ(placement.owners(expert).size(), replicas);
        for (int replica = 0; replica < replicas; ++replica)
          ASSERT_EQ(placement.replica_of(placement.owners(expert)[replica]), replica);
      }
    }
  }
  EXPECT_THAT(input_error_of([&] { return Placement(loads, 2, 3); }),
              testing::HasSubstr("parallel.replicas"));
}

TEST(Placement, GroupsFollowNodes) {
  const auto groups = [](const std::vector<int>& nodes, int replicas) {
    const Placement placement(std::vector<int64_t>(18, 1), static_cast<int>(nodes.size()), replicas,
                              nodes);
    std::vector<std::vector<int>> members(replicas);
    for (int replica = 0; replica < replicas; ++replica)
      members[replica] = placement.members(replica);
    return members;
  };
  using Groups = std::vector<std::vector<int>>;
  EXPECT_EQ(groups({7, 3, 7, 3}, 2), (Groups{{0, 2}, {1, 3}})) << "ranks dealt out in turn";
  EXPECT_EQ(groups({0, 0, 0, 0, 1, 1}, 2), (Groups{{0, 1, 2, 3}, {4, 5}})) << "unequal nodes";
  EXPECT_EQ(groups({0, 0, 0, 0, 1, 1}, 3), (Groups{{0, 1}, {2, 3}, {4, 5}}));
  EXPECT_EQ(groups({0, 0, 1, 1, 2, 2, 3, 3}, 2), (Groups{{0, 1, 4, 5}, {2, 3, 6, 7}}))
      << "whole nodes";
  EXPECT_EQ(groups({0, 1, 1}, 3), (Groups{{0}, {1}, {2}}));
}

TEST(Balance, KeepsItemsAtHomeUntilItIsFull) {
  EXPECT_THAT(
      balance_near_homes(std::vector<int64_t>{5, 4, 3, 2, 4}, std::vector{0, 0, 0, 0, 1}, 2),
      ElementsAre(0, 0, 1, 1, 1));
}

TEST(Cores, AreSharedOutByWhatEachRankMayUse) {
  using Node = std::vector<std::vector<int>>;
  const std::vector all = {0, 1, 2, 3, 4, 5};
  EXPECT_EQ(share_of_cores(all, Node(1, all), {}), 6);
  EXPECT_EQ(share_of_cores(all, Node(3, all), {}), 2);
  EXPECT_EQ(share_of_cores(all, Node(8, all), {}), 1);
  EXPECT_EQ(share_of_cores(all, Node{all, {6, 7}}, {}), 6) << "ranks bound to cores of their own";
  EXPECT_EQ(share_of_cores(all, Node(2, all), 4.0), 2) << "a container's quota";
}

}  // namespace
}  // namespace modex::placement_test
