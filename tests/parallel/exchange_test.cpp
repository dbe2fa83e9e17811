#include "parallel/exchange.h"

#include <ATen/ops/arange.h>

#include "core/random.h"
#include "kernels/tensors.h"
#include "parallel/move.h"
#include "support/ranks.h"
#include "support/target.h"

namespace modex::exchange_test {
namespace {

constexpr int kExperts = 7;
constexpr size_t kUsualChunk = size_t{1} << 30;

// A third of the pairs have no rows, and in round 0 none has.
int64_t rows_for(int round, int rank, int expert) {
  Random random = Random(round).fork(rank).fork(expert);
  return round == 0 || random.below(3) == 0 ? 0 : static_cast<int64_t>(random.below(9));
}

// Each row says where it came from and where it should go.
void append_rows(std::vector<float>& rows, int round, int rank, int expert) {
  for (int i = 0; i < rows_for(round, rank, expert); ++i) {
    for (const int value : {rank, expert, i}) rows.push_back(static_cast<float>(value));
  }
}

void check_round_trip(const Layout& layout, int round) {
  std::vector<float> sent;
  std::vector<float> expected;
  std::vector<int64_t> counts;
  for (int expert = 0; expert < kExperts; ++expert) {
    append_rows(sent, round, world().rank(), expert);
    counts.push_back(rows_for(round, world().rank(), expert));
    for (int member = 0; layout.holds(expert) && member < layout.group().size(); ++member) {
      append_rows(expected, round, layout.members()[member], expert);
    }
  }
  const at::Tensor rows = to_tensor(sent, target().device).view({-1, 3});
  const auto plan = ExchangePlan::negotiate(layout, counts, target().device);
  const at::Tensor received = plan.dispatch(rows);
  EXPECT_TRUE(received.equal(to_tensor(expected, target().device).view({-1, 3})));
  EXPECT_TRUE(plan.combine(received).equal(rows));

  int64_t row = 0;
  for (const auto& [expert, count] : plan.segments()) {
    EXPECT_TRUE(received.narrow(0, row, count).select(1, 1).eq(expert).all().item<bool>());
    row += count;
  }
  EXPECT_EQ(row, received.size(0));
}

/// The parameter is the chunk limit in bytes. A tiny one stands for counts that overflow `int`.
class Transfers : public testing::TestWithParam<size_t> {
 protected:
  void SetUp() override { session().set_chunk_limit(GetParam()); }
  void TearDown() override { session().set_chunk_limit(kUsualChunk); }
};
INSTANTIATE_TEST_SUITE_P(Chunks, Transfers, testing::Values(kUsualChunk, 10));

TEST_P(Transfers, EveryRowReachesItsExpertAndComesBack) {
  for (const int replicas : replica_counts()) {
    const std::vector<int64_t> loads = {5, 1, 9, 2, 2, 7, 3};
    const Layout layout(world(), Placement(loads, world().size(), replicas, {}, /*most_copies=*/1));
    for (int round = 0; round < 6; ++round) check_round_trip(layout, round);
  }
}

TEST_P(Transfers, MovedRowsArriveAndTheirGradientsAddUpAtHome) {
  // Row 0 goes to every rank, row 1 to the next rank only, and row 2 nowhere.
  const int rank = world().rank();
  const int previous = (rank + world().size() - 1) % world().size();
  std::vector<std::vector<int64_t>> departures(world().size(), {0});
  departures[(rank + 1) % world().size()].push_back(1);
  std::vector<int64_t> receive_rows(world().size(), 1);
  receive_rows[previous] = 2;
  std::vector<int64_t> expected;
  for (int64_t from = 0; from < world().size(); ++from) {
    for (int64_t row = 0; row < receive_rows[from]; ++row) expected.push_back((10 * from) + row);
  }
  const auto column = [](const std::vector<int64_t>& values) {
    return to_tensor(values, target().device).to(target().precision).unsqueeze(1);
  };
  const MovePlan plan(world(), departures, receive_rows, 3, target().device);
  const at::Tensor arrived = plan.forward(column({0, 1, 2}).add(10 * rank));
  EXPECT_TRUE(arrived.equal(column(expected)));
  EXPECT_TRUE(
      plan.backward(arrived.new_ones(arrived.sizes())).equal(column({world().size(), 1, 0})));
}

TEST_P(Transfers, AllReduceSumsOverRanks) {
  // Several in flight at once, both small and large enough to go in slices.
  std::vector<std::pair<at::Tensor, std::unique_ptr<Work>>> sums;
  const auto base = [](int64_t size) { return at::arange(size, at::kFloat).to(target().device); };
  for (const int64_t size : {101, 5003, 4099}) {
    const at::Tensor tensor = base(size).mul(world().rank() + 1);
    sums.emplace_back(tensor, world().all_reduce(tensor, "a test"));
  }
  for (const auto& [tensor, work] : sums) {
    work->wait();
    EXPECT_TRUE(tensor.equal(base(tensor.numel()).mul(world().size() * (world().size() + 1) / 2)));
  }
}

TEST_P(Transfers, MessagesArriveWhole) {
  const std::vector<std::string> message = {"", std::string(1000, 'x'), std::string("a\0b", 3)};
  EXPECT_EQ(world().channel().from_root("a test", [&] { return std::vector(message); }), message);
}

TEST(Waiting, EndsAtTheDeadlineAndNamesTheOperation) {
  const auto group = world().split(0);
  Channel& channel = group->channel();
  session().set_timeout(0.05);
  const auto wait_in_vain = [&] {
    channel.receive(channel.rank(), Channel::Topic::kTraining, "a lost parcel");
  };
  EXPECT_THAT(wait_in_vain, testing::ThrowsMessage<Error>(testing::HasSubstr("a lost parcel")));
  session().set_timeout(60);
  channel.send(channel.rank(), Channel::Topic::kTraining, "");  // Ends the abandoned receive.
}

}  // namespace
}  // namespace modex::exchange_test
