#pragma once

#include <ATen/core/Tensor.h>

#include <filesystem>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <vector>

#include "checkpoint/shards.h"
#include "config/run.h"
#include "core/scores.h"
#include "core/usage.h"
#include "train/reduction.h"

namespace modex {

/// What one rank added to a step.
struct Contribution {
  /// An fp64 scalar on the device. Summed over ranks, it is the step's loss.
  at::Tensor loss;
  // Of the global batch.
  int64_t utterances = 0;
  std::vector<uint8_t> used_branches;
};

/// What the training loop trains. All ranks make each call together.
class Task {
 public:
  /// As CheckpointWriter::Describe.
  using Describer = std::function<nlohmann::ordered_json(const std::filesystem::path& folder)>;

  virtual ~Task() = default;

  virtual const UnitRegistry& registry() const = 0;
  virtual const Layout& layout() const = 0;
  virtual int64_t steps_per_epoch() const = 0;
  /// The run's settings, as they apply to this data.
  virtual TrainConfig adapted(const TrainConfig& train) const { return train; }

  /// Once, before the first batch and after `restore`.
  virtual void start_training() = 0;
  /// Adds the next batch's gradients to the units, telling `reducer` as they are completed.
  virtual Contribution accumulate(GradientReducer& reducer) = 0;
  /// Makes the next batch ready, if there is one, while the device is still busy.
  virtual void prefetch() = 0;
  /// The step is queued, though the device may not have finished it.
  virtual UsageReader end_step() { return no_usage; }
  /// Further figures of the last step, for the log.
  virtual std::span<const Scores::Metric> measures() const { return {}; }
  /// The same on all ranks. Nothing if there is no dev split.
  virtual std::optional<Scores> evaluate_dev() = 0;
  /// If not, the run takes all its epochs and keeps the last.
  virtual bool dev_can_choose() const { return true; }
  /// No more batches will be taken.
  virtual void end_training() = 0;

  /// Where the frozen units were loaded from, if anywhere.
  virtual FrozenFiles frozen_files() const = 0;
  virtual Describer describer() const = 0;
  /// What it needs besides its weights in order to go on. The same on all ranks.
  virtual nlohmann::ordered_json state() const = 0;
  /// Goes on after `steps` batches. Only before the first is taken.
  virtual void restore(const nlohmann::ordered_json& state, int64_t steps) = 0;
};

}  // namespace modex
