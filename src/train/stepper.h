#pragma once

#include "train/optimizer.h"
#include "train/task.h"

namespace modex {

/// Ends a step: reduces the gradients, clips them by their global norm, and updates the weights.
class Stepper {
 public:
  /// The same on all ranks.
  struct Totals {
    double loss = 0;
    double grad_norm = 0;
  };

  Stepper(const UnitRegistry& registry, const Layout& layout, const TrainConfig& config);

  GradientReducer& reducer() { return reducer_; }
  const AdamW& optimizer() const { return optimizer_; }

  Totals finish(const Contribution& contribution, double learning_rate);

 private:
  const UnitRegistry* registry_;
  Communicator* world_;
  double clip_norm_;
  GradientReducer reducer_;
  AdamW optimizer_;
};

}  // namespace modex
