#include <ATen/ops/zeros.h>

#include <cmath>

#include "support/ranks.h"
#include "support/small_model.h"

namespace modex::stepper_test {
namespace {

std::string bytes_of(const at::Tensor& tensor) {
  const at::Tensor host = tensor.cpu();
  return {static_cast<const char*>(host.data_ptr()), host.nbytes()};
}

const AdamW::State* state_of_expert(SmallTrainer& trainer, int expert) {
  for (const AdamW::State& state : trainer.stepper().optimizer().states()) {
    if (state.unit->expert() == expert) return &state;
  }
  return nullptr;
}

/// An expert's weights, moments and step count, from a trainer that holds it.
std::string snapshot(SmallTrainer& trainer, int expert) {
  const AdamW::State& state = *state_of_expert(trainer, expert);
  return bytes_of(state.unit->values) + bytes_of(state.mean) + bytes_of(state.variance) +
         std::to_string(state.steps);
}

TEST(Sharding, OnlyOwnersHoldAnExpertItsGradientsAndItsMoments) {
  for (const int replicas : replica_counts()) {
    SmallTrainer trainer(world(), {.replicas = replicas});
    std::vector<int64_t> holders;
    for (const Unit& unit : trainer.model().registry().units()) {
      const std::optional<int> expert = unit.expert();
      if (!expert) continue;
      holders.push_back(unit.held() ? 1 : 0);
      EXPECT_EQ(unit.grads.defined(), unit.held());
      EXPECT_EQ(state_of_expert(trainer, *expert) != nullptr, unit.held());
    }
    world().channel().sum(holders, "a test");
    EXPECT_EQ(holders, std::vector<int64_t>(5, replicas));
  }
}

TEST(IdleExperts, StayAlikeOnAllReplicas) {
  // Every rank is a replica, so a lone example of domain 4 starves that expert on all but one.
  SmallTrainer trainer(world(), {.replicas = world().size()});
  std::vector<Example> batch = random_examples(1, 12, {0, 1});
  batch.push_back(random_examples(2, 1, {4})[0]);
  const std::string at_start = snapshot(trainer, 4);
  trainer.step(batch);
  const std::string once_used = snapshot(trainer, 4);
  EXPECT_TRUE(once_used != at_start);
  expect_same_on_all_ranks(once_used, "an expert starved on some replicas");

  for (int step = 0; step < 3; ++step) trainer.step(random_examples(step, 12, {0, 1}));
  EXPECT_TRUE(snapshot(trainer, 4) == once_used) << "an expert starved on all replicas";
  EXPECT_EQ(state_of_expert(trainer, 4)->steps, 1);
  EXPECT_EQ(state_of_expert(trainer, 0)->steps, 4);
  expect_same_on_all_ranks(snapshot(trainer, 0), "a busy expert");
}

TEST(Clipping, UsesOneNormOverAllRanks) {
  for (const int replicas : replica_counts()) {
    SmallTrainer trainer(world(), {.replicas = replicas});
    const auto& units = trainer.model().registry().units();
    const Unit& shared = units[1];
    // Once summed: 3000 in one shared weight and 4000 in one expert's, so the norm is 5000.
    shared.grads[0].fill_(3000.0 / world().size());
    for (const Unit& unit : units) {
      if (unit.expert() == 3 && unit.held()) unit.grads[0].fill_(4000.0 / replicas);
    }
    const Contribution contribution{
        at::zeros({}, at::device(target().device).dtype(at::kDouble)), 1, {1, 1, 1, 1, 1}};
    Stepper& stepper = trainer.stepper();
    EXPECT_NEAR(stepper.read(stepper.finish(contribution, 0.01), 1).grad_norm, 5000, 0.01);

    // Adam's first moment is a tenth of the clipped gradient.
    EXPECT_NEAR(trainer.stepper().optimizer().states()[1].mean[0].item<float>(), 0.06, 1e-6);
    if (const AdamW::State* expert = state_of_expert(trainer, 3)) {
      EXPECT_NEAR(expert->mean[0].item<float>(), 0.08, 1e-6);
    }
    expect_same_on_all_ranks(bytes_of(shared.values), "shared weights after clipping");
  }
}

TEST(MasterWeights, KeepUpdatesTooSmallForTheComputePrecision) {
  SmallTrainer trainer(world(), {});
  const Unit& layer = trainer.model().registry().units()[1];
  const at::Tensor before = layer.values.clone();
  trainer.step(random_examples(1, 16));
  // Adam's first step is the rate, 2e-3, and bf16's numbers above 1 are 8e-3 apart.
  const at::Tensor moved = layer.values.sub(before).abs().cpu().masked_select(before.cpu().gt(1));
  EXPECT_NEAR(moved.median().item<float>(), SmallTrainer::kLearningRate, 1e-5);
  EXPECT_TRUE(layer.rounded.equal(layer.values.to(target().precision)));
}

TEST(SharedWeights, StayBitIdenticalOnAllRanks) {
  SmallTrainer trainer(world(), {.dropout = 0.1});
  for (int step = 0; step < 5; ++step) trainer.step(random_examples(step, 16));
  for (const Unit& unit : trainer.model().registry().units()) {
    if (!unit.expert()) expect_same_on_all_ranks(bytes_of(unit.values), unit.name);
  }
}

}  // namespace
}  // namespace modex::stepper_test
