#include "models/nli/all_paths.h"

#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <set>

namespace modex::all_paths_test {
namespace {

using testing::ElementsAre;
using testing::FloatNear;
using testing::Pointwise;

auto near(const std::vector<float>& values) { return Pointwise(FloatNear(1e-5F), values); }

TEST(AllPaths, OneExampleByHand) {
  // q is (1/4, 3/4) and p is (0.8, 0.4), so the terms are 0.2 and 0.3.
  Decisions dispatch{Learner::kAllPaths, 2, {0, std::log(3.0F), 9}};
  const PathCredit credit =
      credit_all_paths(dispatch, std::vector{-std::log(0.8F), -std::log(0.4F)});
  EXPECT_THAT(credit.losses, near({std::numbers::ln2_v<float>}));
  EXPECT_THAT(credit.path_weights, near({0.4F + 0.125F, 0.6F + 0.375F}));
  EXPECT_THAT(dispatch.grads, near({-0.15F, 0.15F, 0}));
}

TEST(AllPaths, APathThatIsNeverTakenCanStillEarnCredit) {
  // Both terms are far below the smallest float.
  Decisions dispatch{Learner::kAllPaths, 2, {0, -200, 0}};
  const PathCredit credit = credit_all_paths(dispatch, std::vector{500.0F, 0.0F});
  EXPECT_THAT(credit.losses, near({200}));
  EXPECT_THAT(dispatch.grads, near({1, -1, 0}));

  const PathBalance balance(sum_path_shares(dispatch), 1);
  EXPECT_NEAR(balance.loss(), std::numbers::ln2, 1e-5);
  balance.add_gradients(dispatch, 1);
  EXPECT_THAT(dispatch.grads, near({1, -1, 0}));
}

TEST(AllPaths, BalanceIsOfTheBatchAndNotOfEachExample) {
  const Decisions opposed{Learner::kAllPaths, 2, {5, 0, 0, 0, 5, 0}};
  EXPECT_NEAR(PathBalance(sum_path_shares(opposed), 2).loss(), 0, 1e-6);

  Decisions uneven{Learner::kAllPaths, 2, {0, std::log(3.0F), 0}, {}, {0, 0, 0}};
  const PathBalance balance(sum_path_shares(uneven), 1);
  EXPECT_NEAR(balance.loss(), (0.25 * std::log(0.5)) + (0.75 * std::log(1.5)), 1e-6);
  balance.add_gradients(uneven, 2);
  const float slope = 2 * 0.25F * 0.75F * std::log(3.0F);
  EXPECT_THAT(uneven.grads, near({-slope, slope, 0}));
}

TEST(AllPaths, AgentsHaveDifferentPathsAndTheFirstShareNoModule) {
  const auto path = [](int32_t agent) {
    return std::vector{fixed_module(agent, 0, 3), fixed_module(agent, 1, 3),
                       fixed_module(agent, 2, 3)};
  };
  for (const int32_t agent : {0, 1, 2}) EXPECT_THAT(path(agent), ElementsAre(agent, agent, agent));
  std::set<std::vector<int32_t>> paths;
  for (int32_t agent = 0; agent < 27; ++agent) paths.insert(path(agent));
  EXPECT_EQ(paths.size(), 27);
  EXPECT_EQ(path(27 + 5), path(5));
}

}  // namespace
}  // namespace modex::all_paths_test
