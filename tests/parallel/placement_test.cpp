#include "parallel/placement.h"

#include "parallel/cores.h"
#include "support/files.h"

namespace modex {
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
}  // namespace modex
