#include "parallel/exchange.h"

#include <map>
#include <numeric>

#include "kernels/tensors.h"
#include "parallel/move.h"
#include "parallel/shard_collective.h"
#include "properties/seeds.h"
#include "support/ranks.h"
#include "support/target.h"

// Every rank draws what all ranks have, and so knows what it must get without asking them.
namespace modex::exchange_properties_test {
namespace {

constexpr uint64_t kLayouts = 12;
constexpr uint64_t kRounds = 5;

Layout random_layout(Random random) {
  std::vector<int64_t> loads(1 + random.below(9));
  for (int64_t& load : loads) load = static_cast<int64_t>(random.below(20));
  std::vector<int> nodes(world().size());
  for (int rank = 1; rank < world().size(); ++rank)
    nodes[rank] = random.below(3) == 0 ? rank : nodes[random.below(rank)];
  const size_t replicas = random.below(2) == 0 ? 1 : 1 + random.below(world().size());
  return {world(), Placement(loads, world().size(), static_cast<int>(replicas), nodes)};
}

/// A quarter of the ranks have no rows at all.
int64_t rows_for(Random round, int rank, int purpose) {
  if (round.fork(rank).below(4) == 0) return 0;
  Random random = round.fork(rank).fork(purpose);
  return random.below(3) == 0 ? 0 : static_cast<int64_t>(random.below(40));
}

at::Tensor matrix_of(const std::vector<float>& values) {
  return to_tensor(values, target().device).view({-1, 3});
}

void append_row(std::vector<float>& values, int64_t a, int64_t b, int64_t c) {
  for (const int64_t value : {a, b, c}) values.push_back(static_cast<float>(value));
}

void check_exchange(const Layout& layout, Random round) {
  const int experts = layout.placement().experts();
  std::vector<int64_t> demand;
  for (const int rank : layout.members()) {
    for (int expert = 0; expert < experts; ++expert)
      demand.push_back(rows_for(round, rank, expert));
  }
  // By sender and expert.
  std::map<std::pair<int, int>, int> takers;
  for (const auto& [block, to] : layout.placement().flows(layout.replica(), demand)) {
    takers[{layout.members()[block.from], block.expert}] = layout.members()[to];
    EXPECT_TRUE(layout.placement().holds(layout.members()[to], block.expert));
  }
  std::vector<int64_t> counts;
  std::vector<float> sent;
  std::vector<float> answered;
  std::vector<float> expected;
  std::vector<std::pair<int, int64_t>> segments;
  for (int expert = 0; expert < experts; ++expert) {
    counts.push_back(rows_for(round, world().rank(), expert));
    for (int64_t i = 0; i < counts.back(); ++i) {
      const int owner = takers.at({world().rank(), expert});
      append_row(sent, world().rank(), expert, i);
      append_row(answered, world().rank() + owner, expert + owner, i + owner);
    }
    if (!layout.holds(expert)) continue;
    segments.emplace_back(expert, 0);
    for (const int rank : layout.members()) {
      if (takers[{rank, expert}] != world().rank()) continue;
      for (int64_t i = 0; i < rows_for(round, rank, expert); ++i, ++segments.back().second)
        append_row(expected, rank, expert, i);
    }
  }
  for (const ExchangePlan& plan : {ExchangePlan(layout, demand, target().device),
                                   ExchangePlan::negotiate(layout, counts, target().device)}) {
    const at::Tensor received = plan.dispatch(matrix_of(sent));
    EXPECT_TRUE(received.equal(matrix_of(expected)));
    // Each rank signs the rows that it answers.
    EXPECT_TRUE(plan.combine(received.add(world().rank())).equal(matrix_of(answered)));
    std::vector<std::pair<int, int64_t>> planned;
    for (const auto& [expert, rows] : plan.segments()) planned.emplace_back(expert, rows);
    EXPECT_EQ(planned, segments);
  }
}

/// Any of a rank's rows in any order, so that a row may go to no rank or to several.
std::vector<int64_t> departures_of(Random round, int from, int to) {
  Random random = round.fork("departures").fork(from).fork(to);
  std::vector<int64_t> rows(rows_for(round, from, 0));
  std::iota(rows.begin(), rows.end(), 0);
  random.shuffle(rows);
  rows.resize(random.below(rows.size() + 1));
  return rows;
}

void check_move(const Layout& layout, Random round) {
  const int rank = world().rank();
  const int64_t rows = rows_for(round, rank, 0);
  std::vector<float> own;
  for (int64_t row = 0; row < rows; ++row) append_row(own, rank, row, 1);
  std::vector<std::vector<int64_t>> departures;
  std::vector<int64_t> receive_rows;
  std::vector<float> expected;
  std::vector<float> gradient(own.size(), 0);
  for (const int peer : layout.members()) {
    departures.push_back(departures_of(round, rank, peer));
    for (const int64_t row : departures.back()) {
      for (int64_t at = 3 * row; at < 3 * (row + 1); ++at)
        gradient[at] += own[at] * static_cast<float>(peer + 1);
    }
    const std::vector<int64_t> arrivals = departures_of(round, peer, rank);
    receive_rows.push_back(std::ssize(arrivals));
    for (const int64_t row : arrivals) append_row(expected, peer, row, 1);
  }
  const MovePlan plan(layout.group(), departures, receive_rows, rows, target().device);
  const at::Tensor arrived = plan.forward(matrix_of(own));
  EXPECT_TRUE(arrived.equal(matrix_of(expected)));
  EXPECT_TRUE(plan.backward(arrived.mul(rank + 1)).equal(matrix_of(gradient)));
}

/// Any holders, with slices of any size. Rank r's number i is (r + 1) * (i + 1).
void check_sharding(const Layout& layout, Random round) {
  std::vector<int> holders;
  std::vector<int64_t> sizes;
  float factors = 0;
  for (int rank = 0; rank < world().size(); ++rank) {
    if (round.below(4) == 0) continue;
    holders.push_back(rank);
    sizes.push_back(static_cast<int64_t>(round.below(3)) * Sharding::kLine);
    factors += static_cast<float>(rank + 1);
  }
  std::vector<float> counting(std::reduce(sizes.begin(), sizes.end()));
  std::iota(counting.begin(), counting.end(), 1.F);
  const at::Tensor base = to_tensor(counting, target().device);
  Hops hops;
  std::vector<ShardedBuffer> buffers;
  if (std::ranges::count(holders, world().rank()) > 0) {
    hops = Sharding(layout.placement(), holders, sizes).hops_of(world().rank());
    buffers.push_back({base.mul(world().rank() + 1), &hops});
  }
  for (const auto kind : {ShardCollective::Kind::kReduceScatter, ShardCollective::Kind::kAllGather})
    ShardCollective(layout, kind, buffers, "a test").wait();
  for (const ShardedBuffer& buffer : buffers) EXPECT_TRUE(buffer.numbers.equal(base.mul(factors)));
}

TEST(ExchangeProperties, OnAnyLayoutRowsReachTheirPlacesAndComeBack) {
  for_seeds(kLayouts, [](Random random) {
    const Layout layout = random_layout(random.fork("layout"));
    for (uint64_t round = 0; round < kRounds; ++round) {
      check_exchange(layout, random.fork(round));
      check_move(layout, random.fork(round));
      check_sharding(layout, random.fork(round));
    }
  });
}

}  // namespace
}  // namespace modex::exchange_properties_test
