#pragma once

#include <span>

#include "checkpoint/manager.h"
#include "config/run.h"
#include "core/stopwatch.h"
#include "train/diverged.h"
#include "train/progress.h"
#include "train/reporter.h"
#include "train/task.h"

namespace modex {

struct Outcome {
  enum class Reason : uint8_t { kAllEpochs, kNoGain, kStepLimit, kTimeLimit, kSignal };

  Reason reason = Reason::kAllEpochs;
  Progress progress;

  bool finished() const { return reason == Reason::kAllEpochs || reason == Reason::kNoGain; }
};

/// The one training loop. Every decision follows from sums over all ranks, so all leave together,
/// with the last step's checkpoint and a model saved. The time budget runs on `job`.
Outcome run_training(Task& task, const RunConfig& config, const CheckpointManager& checkpoints,
                     std::span<Reporter* const> reporters, Stopwatch job = {});

}  // namespace modex
