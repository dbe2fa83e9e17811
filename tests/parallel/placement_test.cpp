#include "parallel/placement.h"

#include <set>

#include "core/random.h"
#include "parallel/cores.h"
#include "parallel/sharding.h"
#include "support/files.h"

namespace modex::placement_test {
namespace {

using testing::ElementsAre;

TEST(Balance, PutsTheHeaviestFirstOntoTheLightest) {
  EXPECT_THAT(balance(std::vector<int64_t>{2, 9, 4, 4, 1}, 2), ElementsAre(1, 0, 1, 1, 0));
}

TEST(Placement, WithOneCopyEachReplicaHoldsEveryExpertOnce) {
  const std::vector<int64_t> loads(18, 1);
  for (int ranks = 1; ranks <= 24; ++ranks) {
    for (int replicas = 1; replicas <= ranks; ++replicas) {
      const Placement placement(loads, ranks, replicas, {}, 1);
      for (int expert = 0; expert < 18; ++expert) {
        ASSERT_EQ(placement.holders(expert).size(), replicas);
        for (int replica = 0; replica < replicas; ++replica)
          ASSERT_EQ(placement.replica_of(placement.holders(expert)[replica]), replica);
      }
    }
  }
  EXPECT_THAT(input_error_of([&] { return Placement(loads, 2, 3); }),
              testing::HasSubstr("parallel.replicas"));
}

std::vector<size_t> copies_in(const Placement& placement) {
  std::vector<size_t> copies(placement.experts());
  for (int expert = 0; expert < placement.experts(); ++expert)
    copies[expert] = placement.holders(expert).size();
  return copies;
}

TEST(Placement, OnlyBusyExpertsAreCopiedAndQuietOnesShareARank) {
  const std::vector<int64_t> loads = {48, 24, 8, 8, 8};
  EXPECT_THAT(copies_in(Placement(loads, 2, 1)), ElementsAre(1, 1, 1, 1, 1));
  const Placement four(loads, 4, 1);
  EXPECT_THAT(copies_in(four), ElementsAre(2, 1, 1, 1, 1));
  EXPECT_EQ(four.holders(2), four.holders(4));
  EXPECT_THAT(copies_in(Placement(loads, 12, 1)), ElementsAre(6, 3, 1, 1, 1));
  EXPECT_THAT(copies_in(Placement(loads, 12, 1, {}, 2)), ElementsAre(2, 2, 2, 2, 2));
}

TEST(Placement, AnExpertsCopiesShareANodeAndRowsPreferTheirOwnNode) {
  const std::vector nodes = {0, 1, 0, 1, 0, 1, 0, 1};
  const Placement placement(std::vector<int64_t>{1, 3, 2, 2}, 8, 1, nodes);
  for (int expert = 0; expert < 4; ++expert) {
    for (const int rank : placement.holders(expert))
      EXPECT_EQ(nodes[rank], nodes[placement.holders(expert)[0]]);
  }
  const std::vector<RowBlock> blocks = {{0, 3, 5}, {0, 2, 5}, {0, 1, 5}, {0, 0, 5}};
  EXPECT_THAT(choose_copies({{0, 1}}, std::vector{0, 1, 0, 1}, blocks), ElementsAre(1, 0, 1, 0));
}

TEST(Placement, AnyLoadsOnAnyRanksAreSpreadEvenly) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    Random random(seed);
    std::vector<int64_t> loads(1 + random.below(30));
    for (int64_t& load : loads) load = 2000 / static_cast<int64_t>(1 + random.below(40));
    const auto ranks = static_cast<int>(1 + random.below(40));
    const Placement placement(loads, ranks, 1);
    std::vector<RowBlock> blocks;
    for (int expert = 0; expert < std::ssize(loads); ++expert) {
      const std::vector<int>& holders = placement.holders(expert);
      ASSERT_EQ(std::set(holders.begin(), holders.end()).size(), holders.size()) << seed;
      blocks.insert(blocks.end(), loads[expert] * 4, {expert, RowBlock::kAnywhere, 1});
    }
    random.shuffle(blocks);
    std::vector<double> rows(ranks, 0);
    for (const int member : placement.route(0, blocks)) ++rows[member];
    EXPECT_LE(std::ranges::max(rows), (1.1 * static_cast<double>(blocks.size()) / ranks) + 1)
        << seed;
  }
}

TEST(Placement, MomentsGoToTheHoldersWithTheLeastState) {
  EXPECT_THAT(level_out(std::vector<int64_t>{0, 0, 0}, 128), ElementsAre(64, 32, 32));
  EXPECT_THAT(level_out(std::vector<int64_t>{64, 0, 640}, 128), ElementsAre(32, 96, 0));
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
