#pragma once

#include <span>

#include "checkpoint/shelf.h"
#include "core/error.h"
#include "core/stopwatch.h"
#include "report/records.h"
#include "train/config.h"
#include "train/progress.h"
#include "train/task.h"

namespace modex {

struct Outcome {
  enum class Reason : uint8_t { kAllEpochs, kNoGain, kStepLimit, kTimeLimit, kSignal };

  Reason reason = Reason::kAllEpochs;
  Progress progress;

  bool finished() const { return reason == Reason::kAllEpochs || reason == Reason::kNoGain; }
};

/// All ranks throw it at the same step, with nothing in flight, so they can go on to another run.
class Diverged : public Error {
 public:
  explicit Diverged(int64_t step)
      : Error("the loss or its gradient is not finite at step {}; try a lower train.learning_rate",
              step) {}
};

/// The one training loop. Every decision follows from sums over all ranks, so all leave together,
/// with the last step's checkpoint and a model on the shelf. The time budget runs on `job`.
Outcome run_training(Task& task, const RunConfig& config, const Shelf& shelf,
                     std::span<Reporter* const> reporters, Stopwatch job = {});

}  // namespace modex
