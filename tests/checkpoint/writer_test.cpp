#include "checkpoint/writer.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/full.h>
#include <ATen/ops/zeros.h>

#include "checkpoint/model_files.h"
#include "support/files.h"
#include "support/ranks.h"
#include "support/small_model.h"

namespace modex::writer_test {
namespace {

using testing::ElementsAre;

/// Numbers for a part of a unit's buffers. Any mix-up of experts or of slices would change them.
at::Tensor stamps_of(const Unit& unit, int64_t begin, int64_t end) {
  const at::Tensor stamps = at::zeros({unit.padded_size()});
  for (const Parameter& parameter : unit.parameters) {
    const int64_t offset = parameter.value.storage_offset() - unit.values.storage_offset();
    const int64_t size = parameter.value.numel();
    stamps.narrow(0, offset, size)
        .copy_(at::arange(offset, offset + size).mul(100).add(unit.index));
  }
  return stamps.slice(0, begin, end);
}

class Checkpoints : public testing::Test {
 protected:
  static void stamp(SmallTrainer& trainer) {
    for (Moments& state : trainer.stepper().optimizer().states_to_restore()) {
      const Unit& unit = *state.unit;
      unit.values.copy_(stamps_of(unit, 0, unit.padded_size()));
      state.mean.copy_(stamps_of(unit, unit.slice.begin, unit.slice.end).neg());
      state.variance.copy_(stamps_of(unit, unit.slice.begin, unit.slice.end).mul(2));
      state.steps = static_cast<int64_t>(7 * (unit.index + 1));
    }
  }

  static void expect_stamps_in(const fs::path& checkpoint, Communicator& ranks) {
    SmallTrainer trainer(ranks, {.spec = gated_spec()});
    const std::span<Moments> states = trainer.stepper().optimizer().states_to_restore();
    ASSERT_EQ(find_damage(checkpoint, ranks.channel()), "");
    load_units(trainer.model().registry(), checkpoint);
    load_moments(states, checkpoint, CheckpointRecord::read(checkpoint));
    for (const auto& [unit, mean, variance, steps] : states) {
      const at::Tensor own = stamps_of(*unit, unit->slice.begin, unit->slice.end);
      EXPECT_TRUE(unit->values.cpu().equal(stamps_of(*unit, 0, unit->padded_size()))) << unit->name;
      EXPECT_TRUE(mean.cpu().equal(own.neg())) << unit->name;
      EXPECT_TRUE(variance.cpu().equal(own.mul(2))) << unit->name;
      EXPECT_EQ(steps, 7 * (unit->index + 1)) << unit->name;
    }
  }

  CheckpointManager checkpoints{shared_folder()};
  CheckpointWriter writer{checkpoints, {.keep = 2}, world().channel()};
};

TEST_F(Checkpoints, EveryExpertKeepsItsOwnWeightsAndMomentsOnOtherRanks) {
  SmallTrainer trainer(world(), {.spec = gated_spec(), .replicas = replica_counts().back()});
  stamp(trainer);
  trainer.start_saving(writer, {.step = 1});
  // The files must be of the moment that the save began.
  for (const Moments& state : trainer.stepper().optimizer().states()) state.unit->values.zero_();
  writer.finish();

  expect_stamps_in(checkpoints.checkpoint(1), alone());
  const auto fewer = world().split(world().rank() > 0 ? 0 : Communicator::kNoGroup);
  if (fewer) expect_stamps_in(checkpoints.checkpoint(1), *fewer);
}

TEST_F(Checkpoints, EachUnitIsCopiedByOneRankIntoThePlannedRoom) {
  SmallTrainer trainer(world(), {.spec = gated_spec()});
  const UnitRegistry& registry = trainer.model().registry();
  const at::Tensor room = at::full(
      {registry.snapshot_bytes(trainer.model().layout().placement(), world().rank()) / 4}, 9.F);
  const std::vector<Shard> shards =
      take_shards(registry, trainer.stepper().optimizer().states(), {}, room);
  EXPECT_FALSE(room.eq(9).any().item<bool>());
  int64_t units = std::ssize(shards);
  world().channel().sum({&units, 1}, "a test");
  EXPECT_EQ(units, registry.units().size());
}

TEST_F(Checkpoints, TheLastFewAndTheBestStayAndShareTheirFrozenFiles) {
  SmallTrainer trainer(world(),
                       {.spec = small_spec(Architecture::kHybrid, 2),
                        .trainable = [](const Unit& unit) { return unit.name == "heads.d1"; }});
  for (const int64_t step : {5, 8, 9, 10}) {
    trainer.step(random_examples(step, 8, {0, 1}));
    trainer.start_saving(writer, {.step = step, .best_step = 5, .publish = step == 5});
  }
  writer.finish();
  EXPECT_THAT(checkpoints.steps(), ElementsAre(10, 9, 5));
  EXPECT_EQ(fs::hard_link_count(checkpoints.model() / "units/embeddings.safetensors"), 4);
  EXPECT_EQ(fs::hard_link_count(checkpoints.checkpoint(10) / "units/heads.d1.safetensors"), 1);
  EXPECT_FALSE(fs::exists(checkpoints.checkpoint(10) / "optimizer/embeddings.safetensors"));
  EXPECT_TRUE(holds_model_of_step(checkpoints.model(), 5));
  EXPECT_EQ(find_damage(checkpoints.checkpoint(10), world().channel()), "");
}

TEST_F(Checkpoints, AHeldModelIsWrittenLaterAsItWasUnlessABetterOneComes) {
  SmallTrainer trainer(world(), {.spec = gated_spec()});
  trainer.start_saving(writer, {.step = 1, .best_step = 1, .publish = true, .hold = true});
  stamp(trainer);
  trainer.start_saving(writer, {.step = 2, .best_step = 2, .publish = true, .hold = true});
  EXPECT_THAT(checkpoints.steps(), testing::IsEmpty());
  for (const Moments& state : trainer.stepper().optimizer().states()) state.unit->values.zero_();
  trainer.start_saving(writer, {.step = 3, .best_step = 2});
  writer.finish();
  EXPECT_THAT(checkpoints.steps(), ElementsAre(3, 2));
  EXPECT_TRUE(holds_model_of_step(checkpoints.model(), 2));
  expect_stamps_in(checkpoints.checkpoint(2), alone());
}

TEST_F(Checkpoints, WeightsThatAreNotFiniteAreNeverSaved) {
  SmallTrainer trainer(alone(), {});
  const CheckpointManager own(checkpoints.folder() / std::to_string(world().rank()));
  CheckpointWriter lone(own, {.background = false}, alone().channel());
  trainer.model().registry().units()[1].values[3].fill_(std::numeric_limits<float>::infinity());
  EXPECT_THAT([&] { trainer.start_saving(lone, {.step = 1}); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("layer.0 are not finite")));
  EXPECT_THAT(own.steps(), testing::IsEmpty());
}

}  // namespace
}  // namespace modex::writer_test
