#pragma once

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
  };

  Stepper(const UnitRegistry& registry, const Layout& layout, const TrainConfig& config);

  GradientReducer& reducer() { return reducer_; }
  AdamW& optimizer() { return optimizer_; }

  /// A whole step of `task`. The host waits for the device only once it has queued all of it, and
  /// has made the next batch ready.
  Totals step(Task& task, double learning_rate);

  /// Queues the end of a step, and returns what `read` takes.
  at::Tensor finish(const Contribution& contribution, double learning_rate);
  Totals read(const at::Tensor& sums, int64_t utterances) const;

 private:
  Communicator* world_;
  double clip_norm_;
  GradientReducer reducer_;
  AdamW optimizer_;
};

}  // namespace modex
