#pragma once

#include <span>

#include "report/records.h"
#include "train/config.h"
#include "train/task.h"

namespace modex {

struct Outcome {
  enum class Reason : uint8_t { kAllEpochs, kNoGain, kStepLimit };

  Reason reason = Reason::kAllEpochs;
  int64_t steps = 0;
  /// The epoch whose model was saved, and its scores. Without a dev split, that is the last one.
  int64_t best_epoch = 0;
  std::optional<Scores> best_dev;
};

/// The one training loop. Every decision follows from sums over all ranks, so all leave together.
Outcome run_training(Task& task, const TrainConfig& config, std::span<Reporter* const> reporters);

}  // namespace modex
