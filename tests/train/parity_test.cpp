// The layout must not change the mathematics: each test compares this many ranks, on the target,
// with one rank in fp32 on the CPU.

#include <ATen/Context.h>
#include <ATen/ops/empty.h>

#include "models/nlu/allotment.h"
#include "support/ranks.h"
#include "support/small_model.h"

namespace modex::parity_test {
namespace {

using Options = SmallTrainer::Options;
using Batches = std::vector<std::vector<Example>>;

/// Compares the raw gradients of the first batch, then the loss of each step.
void expect_as_on_one_rank(const Batches& batches, Options options = {}) {
  Options plain = options;
  plain.micro_batches = 1;
  plain.nodes = {};
  plain.on = {};
  const NamedTensors expected = SmallTrainer(alone(), plain).gradients(batches[0]);
  for (const int replicas : replica_counts()) {
    SCOPED_TRACE(format_text("{} replicas", replicas));
    options.replicas = replicas;
    expect_match(SmallTrainer(world(), options).gradients(batches[0]), expected);
    SmallTrainer one(alone(), plain);
    SmallTrainer many(world(), options);
    for (const auto& batch : batches) {
      const Stepper::Totals reference = one.step(batch);
      const Stepper::Totals totals = many.step(batch);
      EXPECT_NEAR(totals.loss, reference.loss, target().tolerance(1e-5, 1e-2) * reference.loss);
      EXPECT_NEAR(totals.grad_norm, reference.grad_norm,
                  target().tolerance(1e-4, 5e-2) * reference.grad_norm);
    }
  }
}

Batches random_batches(int steps, int size, const std::vector<int>& branches = {0, 1, 2, 3, 4}) {
  Batches batches(steps);
  for (int step = 0; step < steps; ++step) batches[step] = random_examples(step, size, branches);
  return batches;
}

TEST(Parity, RawGradientsAndTwentySteps) { expect_as_on_one_rank(random_batches(20, 24)); }

TEST(Parity, WithDropoutToo) { expect_as_on_one_rank(random_batches(3, 24), {.dropout = 0.2}); }

TEST(Parity, WithoutMoving) {
  expect_as_on_one_rank(random_batches(3, 24), {.dropout = 0.2, .move = false});
}

TEST(Parity, RanksDealtOutToTwoNodesInTurn) {
  std::vector<int> nodes(world().size());
  for (int rank = 0; rank < world().size(); ++rank) nodes[rank] = rank % 2;
  expect_as_on_one_rank(random_batches(3, 24), {.nodes = nodes});
}

TEST(Parity, FrozenEmbeddings) {
  NluSpec spec = small_spec();
  spec.frozen_embeddings = true;
  const std::vector<Example> batch = random_examples(1, 24);
  expect_match(SmallTrainer(world(), {.spec = spec}).gradients(batch),
               SmallTrainer(alone(), {.on = {}}).gradients(batch));
}

TEST(Parity, OneTwoAndFourExpertsPerDomain) {
  if (target().precision != at::kFloat) GTEST_SKIP() << "rounding to bf16 changes some choices";
  expect_as_on_one_rank(random_batches(5, 24), {.spec = gated_spec(1), .dropout = 0.1});
  expect_as_on_one_rank(random_batches(3, 24), {.spec = gated_spec(2), .micro_batches = 2});
  expect_as_on_one_rank({random_examples(1, 1, {3}), random_examples(2, 9, {0, 2})},
                        {.spec = gated_spec(2), .move = false});
}

TEST(Parity, GatesThatChooseEveryExpertInAnyPrecision) {
  expect_as_on_one_rank(random_batches(2, 24), {.spec = gated_spec(4)});
}

TEST(Parity, LowRankExpertsAloneOrBehindGates) {
  const NluSpec spec = small_spec(Architecture::kLowrank);
  expect_as_on_one_rank({random_examples(1, 24), random_examples(2, 1)},
                        {.spec = spec, .dropout = 0.1, .move = false});
  NluSpec grown = grow_spec(spec, {{"d3", 2}});
  grown.top_k = 2;
  expect_as_on_one_rank(random_batches(2, 24), {.spec = grown});
}

TEST(Parity, WholeEncodersMovedToOrDispatchedTo) {
  Batches batches = {random_examples(1, 24), random_examples(2, 3, {1})};
  for (Example& example : batches[0]) example.foreign_branches.clear();
  for (const bool move : {true, false})
    expect_as_on_one_rank(
        batches, {.spec = small_spec(Architecture::kIndividual), .dropout = 0.2, .move = move});
}

TEST(Parity, OneDomainBatch) { expect_as_on_one_rank(random_batches(3, 12, {3})); }

TEST(Parity, BatchSmallerThanTheWorld) { expect_as_on_one_rank(random_batches(3, 1)); }

TEST(Parity, RanksWithNoExpert) {
  expect_as_on_one_rank(random_batches(3, 12, {0, 1}),
                        {.spec = small_spec(Architecture::kHybrid, 2)});
}

TEST(Parity, RanksWithOnlyFrozenExperts) {
  const TrainableSet one_expert = [](const Unit& unit) { return unit.expert().value_or(2) == 2; };
  expect_as_on_one_rank(random_batches(3, 24), {.trainable = one_expert});
}

TEST(Parity, OnlyOneDomainLearns) {
  const TrainableSet one_domain = [](const Unit& unit) { return unit.branch == 2; };
  expect_as_on_one_rank(random_batches(3, 24), {.trainable = one_domain});
}

TEST(Parity, ShortUtterancesOnSomeRanksAndLongOnOthersWithAccumulation) {
  // One utterance outweighs all the others together, so it gets a micro-batch to itself.
  Batches batches = random_batches(3, 16);
  for (auto& batch : batches) {
    for (int32_t piece = 14; piece < 400; ++piece) {
      batch[0].words.push_back({piece});
      batch[0].tags.push_back(0);
    }
    batch[0].ids.resize(401, 7);
  }
  ASSERT_EQ(SmallTrainer(alone(), {.micro_batches = 3})
                .share_of(batches[0])
                .micro_batches[0]
                .examples.size(),
            1);
  expect_as_on_one_rank(batches, {.micro_batches = 3});
}

TEST(Parity, EmptyExpertsWhenFreshMemoryIsNaN) {
  at::globalContext().setDeterministicAlgorithms(true, false);
  EXPECT_TRUE(at::empty({8}, at::kFloat).isnan().all().item<bool>());
  expect_as_on_one_rank({random_examples(1, 9, {0, 4}), random_examples(2, 9, {1}),
                         random_examples(3, 2, {2, 3}), random_examples(4, 9)},
                        {.dropout = 0.1});
  at::globalContext().setDeterministicAlgorithms(false, false);
}

TEST(Parity, TinyMessageChunks) {
  session().set_chunk_limit(1000);
  expect_as_on_one_rank(random_batches(2, 12));
  session().set_chunk_limit(size_t{1} << 30);
}

}  // namespace
}  // namespace modex::parity_test
