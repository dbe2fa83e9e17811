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

/// An expert's weights, this rank's moments of it and its step count, from a trainer that holds it.
std::string snapshot(SmallTrainer& trainer, int expert) {
  const AdamW::State& state = *state_of_expert(trainer, expert);
  return bytes_of(state.unit->values) + bytes_of(state.mean) + bytes_of(state.variance) +
         std::to_string(state.steps);
}

TEST(Sharding, OnlyHoldersHaveAnExpertAndEachMomentIsOnOneRank) {
  for (const int replicas : replica_counts()) {
    SmallTrainer trainer(world(), {.replicas = replicas});
    const auto& units = trainer.model().registry().units();
    std::vector<int64_t> missing;
    for (const Unit& unit : units) {
      missing.push_back(world().rank() == 0 ? unit.padded_size() : 0);
      const std::optional<int> expert = unit.expert();
      if (!expert) continue;
      EXPECT_EQ(unit.held(), trainer.model().layout().holds(*expert));
      EXPECT_EQ(unit.grads.defined(), unit.held());
      EXPECT_EQ(state_of_expert(trainer, *expert) != nullptr, unit.held());
    }
    for (const AdamW::State& state : trainer.stepper().optimizer().states()) {
      missing[state.unit->index] -= state.mean.numel();
      if (state.unit->expert()) continue;
      EXPECT_LE(state.mean.numel(), (state.unit->padded_size() / world().size()) + Sharding::kLine);
    }
    world().channel().sum(missing, "a test");
    EXPECT_THAT(missing, testing::Each(0));
  }
}

std::string weights_of_expert(SmallTrainer& trainer, int expert) {
  return bytes_of(state_of_expert(trainer, expert)->unit->values);
}

TEST(IdleExperts, StayAlikeOnAllReplicas) {
  // Every rank is a replica, so a lone example of domain 4 starves that expert on all but one.
  SmallTrainer trainer(world(), {.replicas = world().size()});
  std::vector<Example> batch = random_examples(1, 12, {0, 1});
  batch.push_back(random_examples(2, 1, {4})[0]);
  const std::string at_start = weights_of_expert(trainer, 4);
  trainer.step(batch);
  const std::string once_used = snapshot(trainer, 4);
  EXPECT_TRUE(weights_of_expert(trainer, 4) != at_start);
  expect_same_on_all_ranks(weights_of_expert(trainer, 4), "an expert starved on some replicas");

  for (int step = 0; step < 3; ++step) trainer.step(random_examples(step, 12, {0, 1}));
  EXPECT_TRUE(snapshot(trainer, 4) == once_used) << "an expert starved on all replicas";
  EXPECT_EQ(state_of_expert(trainer, 4)->steps, 1);
  EXPECT_EQ(state_of_expert(trainer, 0)->steps, 4);
  expect_same_on_all_ranks(weights_of_expert(trainer, 0), "a busy expert");
}

TEST(Clipping, UsesOneNormOverAllRanks) {
  for (const int replicas : replica_counts()) {
    SmallTrainer trainer(world(), {.replicas = replicas});
    const auto& units = trainer.model().registry().units();
    const Unit& shared = units[1];
    const auto copies = static_cast<double>(trainer.model().layout().placement().holders(3).size());
    // Once summed: 3000 in one shared weight and 4000 in one expert's, so the norm is 5000.
    shared.grads[0].fill_(3000.0 / world().size());
    for (const Unit& unit : units) {
      if (unit.expert() == 3 && unit.held()) unit.grads[0].fill_(4000.0 / copies);
    }
    const Contribution contribution{
        at::zeros({}, at::device(target().device).dtype(at::kDouble)), 1, {1, 1, 1, 1, 1}};
    Stepper& stepper = trainer.stepper();
    EXPECT_NEAR(stepper.read(stepper.finish(contribution, 0.01)).grad_norm, 5000, 0.01);

    // Adam's first moment is a tenth of the clipped gradient.
    std::vector<int64_t> millionths = {0, 0};
    for (const AdamW::State& state : trainer.stepper().optimizer().states()) {
      const Unit& unit = *state.unit;
      if ((&unit == &shared || unit.expert() == 3) && unit.slice.begin == 0 && unit.slice.end > 0)
        millionths[unit.expert() ? 1 : 0] = std::llround(1e6 * state.mean[0].item<double>());
    }
    world().channel().sum(millionths, "a test");
    EXPECT_THAT(millionths, testing::ElementsAre(60'000, 80'000));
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
    if (!unit.held()) continue;
    EXPECT_TRUE(unit.rounded.equal(unit.values.to(unit.rounded.scalar_type()))) << unit.name;
    EXPECT_EQ(unit.grads.count_nonzero().item<int64_t>(), 0) << unit.name;
  }
}

}  // namespace
}  // namespace modex::stepper_test
