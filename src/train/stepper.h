#pragma once

#include "kernels/readback.h"
#include "train/optimizer.h"
#include "train/task.h"

namespace modex {

/// Takes a step: reduces the gradients, clips them by their global norm, and updates the weights.
class Stepper {
 public:
  /// The same on all ranks.
  struct Totals {
    double loss = 0;
    double grad_norm = 0;
    int64_t utterances = 0;
    std::vector<ExpertUsage> expert_usage;
  };
  /// A step that the device may not have finished.
  struct Queued {
    Readback sums;
    int64_t utterances = 0;
    UsageReader expert_usage = no_usage;
  };

  Stepper(const UnitRegistry& registry, const Layout& layout, const TrainConfig& config);

  GradientReducer& reducer() { return reducer_; }
  AdamW& optimizer() { return optimizer_; }

  /// Queues a whole step of `task` and makes the next batch ready, without waiting for the device.
  Queued step(Task& task, double learning_rate);
  /// Queues the end of a step.
  Queued finish(const Contribution& contribution, double learning_rate);

  /// Waits for that step alone, so the device stays busy if the next is queued first.
  Totals read_behind(const Queued& step) const;
  /// The same for the latest step, which leaves nothing in flight.
  Totals read(const Queued& step) const;

 private:
  Communicator* world_;
  double clip_norm_;
  GradientReducer reducer_;
  AdamW optimizer_;
};

}  // namespace modex
