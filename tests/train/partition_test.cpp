#include "train/nlu/partition.h"

#include <gmock/gmock.h>

#include <set>

#include "support/small_model.h"

namespace modex::partition_test {
namespace {

using RouteSet = std::multiset<std::pair<uint64_t, int>>;

void add_routes(RouteSet& routes, const Example& example, bool own) {
  if (own) routes.emplace(example.dropout_seed, example.branch);
  for (const int branch : example.foreign_branches) routes.emplace(example.dropout_seed, branch);
}

TEST(Partition, EveryRouteIsTakenOnceWithinItsUtterancesGroup) {
  const std::vector<Example> examples = random_examples(1, 90);
  const Placement placement(small_spec().expert_loads(), 7, 2, std::vector{0, 1, 0, 1, 0, 1, 0});
  for (const bool move : {false, true}) {
    const std::vector<RankBatch> shares =
        partition_batch(examples, placement, {small_spec().branches(), 2, move});
    size_t assigned = 0;
    for (int replica = 0; replica < 2; ++replica) {
      for (size_t micro = 0; micro < 2; ++micro) {
        RouteSet started;
        RouteSet taken;
        for (const int rank : placement.members(replica)) {
          const MicroBatch& part = shares[rank].micro_batches.at(micro);
          assigned += part.examples.size();
          for (const Example& example : part.examples) add_routes(started, example, true);
          for (const auto& visits : part.arrivals) {
            for (const auto& [example, own] : visits) add_routes(taken, example, own);
          }
        }
        EXPECT_EQ(taken, started);
      }
    }
    EXPECT_EQ(assigned, examples.size());
  }
}

TEST(Partition, OneBusyDomainStillKeepsEveryRankWorking) {
  const Placement placement(small_spec().expert_loads(), 4, 1);
  std::vector<double> trunk;
  std::vector<double> above;
  for (const RankBatch& share :
       partition_batch(random_examples(1, 64, {3}), placement, {small_spec().branches()})) {
    trunk.push_back(0);
    above.push_back(0);
    for (const Example& example : share.micro_batches[0].examples)
      trunk.back() += static_cast<double>(example.ids.size());
    for (const auto& visits : share.micro_batches[0].arrivals) {
      for (const Visit& visit : visits)
        above.back() += static_cast<double>(visit.example.ids.size());
    }
  }
  EXPECT_LE(std::ranges::max(trunk), 1.05 * std::ranges::min(trunk));
  EXPECT_LE(std::ranges::max(above), 1.05 * std::ranges::min(above));
}

}  // namespace
}  // namespace modex::partition_test
