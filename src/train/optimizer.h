#pragma once

#include <span>
#include <vector>

#include "config/run.h"
#include "nn/units.h"

namespace modex {

/// Warm-up, then a straight fall. `step` counts from 1, and no step has a rate of zero.
double learning_rate_at(const TrainConfig& config, int64_t step, int64_t total_steps);

/// Fused AdamW over the units that learn on this rank. Biases and norms take no weight decay.
class AdamW {
 public:
  using State = Moments;

  AdamW(const UnitRegistry& registry, TrainConfig config);

  /// Updates the units that the global batch used, with their gradients multiplied by the scalar
  /// `grad_scale`, and clears those gradients. Other units keep their weights and state.
  void step(std::span<const uint8_t> used_branches, double learning_rate,
            const at::Tensor& grad_scale);

  const std::vector<State>& states() const { return states_; }
  std::span<State> states_to_restore() { return states_; }

 private:
  double rate_scale(Unit::Role role) const;

  TrainConfig config_;
  std::vector<State> states_;
};

}  // namespace modex
