#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "core/scores.h"
#include "core/usage.h"

namespace modex {

struct StepRecord {
  /// Both from 1.
  int64_t step = 0;
  int64_t epoch = 0;
  double loss = 0;
  /// Before clipping.
  double grad_norm = 0;
  double learning_rate = 0;
  int64_t utterances = 0;
  double seconds = 0;
  /// How long a save held training up just before this step.
  double save_seconds = 0;
  std::span<const ExpertUsage> expert_usage;
  /// Further figures of the task, such as its mean reward.
  std::span<const Scores::Metric> measures;
};

struct EpochRecord {
  int64_t step = 0;
  int64_t epoch = 0;
  std::optional<Scores> dev;
  bool best = false;
};

/// Hears of a run as it goes.
class Reporter {
 public:
  virtual ~Reporter() = default;
  /// With the steps and evaluations that the run has behind it.
  virtual void on_start(int64_t steps, int64_t epochs) = 0;
  virtual void on_step(const StepRecord& record) = 0;
  virtual void on_epoch(const EpochRecord& record) = 0;
  /// What it has heard will not be said again, even after a power cut.
  virtual void on_save() {}
};

}  // namespace modex
