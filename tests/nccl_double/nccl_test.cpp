// What only the double can show: that it enforces NCCL's rules, and what modex does when NCCL
// fails.

#include <ATen/ops/ones.h>

#include "nccl_double/stream.h"
#include "parallel/nccl/communicator.h"
#include "support/ranks.h"

namespace modex {

std::unique_ptr<Communicator> make_stand_in_world() {
  nccl_double::network();
  nccl_double::meeting_folder();
  return make_nccl_communicator(session().world(), std::make_unique<nccl_double::Stream>());
}

namespace {

auto fails_with(const std::string& text) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(text));
}

/// Groups of their own, since a failure ends them.
class Nccl : public testing::Test {
 protected:
  void TearDown() override {
    nccl_double::faults() = {};
    session().set_timeout(60);
    pair.reset();
    all.reset();
    EXPECT_EQ(nccl_double::live_groups(), live_before);
  }

  int aborted() const { return nccl_double::aborted_groups() - aborted_before; }

  int live_before = nccl_double::live_groups();
  int aborted_before = nccl_double::aborted_groups();
  std::unique_ptr<Communicator> all = make_stand_in_world();
  /// Ranks 0 and 1, 2 and 3, and so on.
  std::unique_ptr<Communicator> pair = all->split(all->rank() / 2);
  at::Tensor ones = at::ones({4});
};

TEST_F(Nccl, ASumRunsBesideTheComputationUntilItIsWaitedFor) {
  const auto work = all->all_reduce(ones, "a test");
  EXPECT_EQ(ones.sum().item<int>(), 4);
  work->wait();
  EXPECT_EQ(ones.sum().item<int>(), 4 * all->size());
  EXPECT_EQ(aborted(), 0);
}

TEST_F(Nccl, AMissedDeadlineNamesTheOperationAndAbortsEveryGroup) {
  nccl_double::faults().stall = true;
  pair->all_reduce(ones, "the lost gradients")->wait();
  session().set_timeout(0.05);
  EXPECT_THAT([&] { all->drain(); }, fails_with("waited over 0.05 s for the lost gradients"));
  EXPECT_EQ(aborted(), 2);
  EXPECT_THAT([&] { all->all_reduce(ones, "more"); }, fails_with("after an earlier failure"));
}

TEST_F(Nccl, AnAsynchronousErrorEndsTheWaitAndAbortsEveryGroup) {
  const auto work = all->all_reduce(ones, "the shared gradients");
  nccl_double::faults().remote_error = true;
  work->wait();
  EXPECT_THAT([&] { all->drain(); },
              fails_with("NCCL failed in the shared gradients: remote process exited"));
  EXPECT_EQ(aborted(), 2);
}

TEST_F(Nccl, JoiningHasItsOwnDeadline) {
  nccl_double::faults().unreachable = true;
  const auto join = [] {
    make_nccl_communicator(session().world(), std::make_unique<nccl_double::Stream>(), 0.05);
  };
  EXPECT_THAT(join, fails_with("NCCL did not join the ranks within 0.05 s"));
  EXPECT_EQ(aborted(), 1);
}

TEST_F(Nccl, TheDoubleRefusesAnInputThatChangesInFlight) {
  const auto work = all->all_reduce(ones, "a test");
  ones.zero_();
  EXPECT_THAT([&] { work->wait(); }, fails_with("changed while its operation was in flight"));
}

TEST_F(Nccl, TheDoubleRefusesCountsThatDoNotPair) {
  if (pair->size() < 2) return;
  std::vector<int64_t> send_rows = {4, 4};
  std::vector<int64_t> receive_rows = {3, 3};
  send_rows[pair->rank()] = receive_rows[pair->rank()] = 0;
  EXPECT_THAT([&] { pair->all_to_all(ones, send_rows, receive_rows, "a test"); },
              fails_with("disagrees on a count"));
}

TEST_F(Nccl, TheDoubleRefusesTwoOrdersAcrossGroups) {
  const auto same_pair = pair->split(0);
  if (pair->size() < 2) return;
  const auto work = (pair->rank() == 0 ? pair : same_pair)->all_reduce(ones, "a test");
  EXPECT_THAT([&] { work->wait(); }, fails_with("in another order"));
}

}  // namespace
}  // namespace modex
