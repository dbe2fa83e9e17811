#pragma once

#include <span>
#include <vector>

#include "config/run.h"
#include "nn/units.h"

namespace modex {

/// Warm-up, then a straight fall. `step` counts from 1, and no step has a rate of zero.
double learning_rate_at(const TrainConfig& config, int64_t step, int64_t total_steps);

/// Fused AdamW over this rank's slices of the units that learn. Biases and norms take no weight
/// decay. On a GPU, the number of launches does not depend on the number of units.
class AdamW {
 public:
  using State = Moments;

  AdamW(const UnitRegistry& registry, TrainConfig config);

  /// The sum of the squared gradients in this rank's slices of the units that the global batch
  /// used, as an fp64 scalar. Over all ranks, it has each parameter once.
  at::Tensor squared_norm(std::span<const uint8_t> used_branches) const;

  /// Updates those units with their gradients multiplied by the scalar `grad_scale`, gives every
  /// holder the new weights, and clears the gradients. Other units keep their weights and state.
  /// All ranks call it together.
  void step(std::span<const uint8_t> used_branches, double learning_rate,
            const at::Tensor& grad_scale);

  /// One for each unit that learns here, even if this rank's slice of it is empty.
  const std::vector<State>& states() const { return states_; }
  std::span<State> states_to_restore() { return states_; }

 private:
  void update(std::span<State* const> states, double learning_rate,
              const at::Tensor& grad_scale) const;
  /// For the weights that other ranks have updated.
  void refresh(std::span<State* const> states) const;
  double rate_scale(Unit::Role role) const;

  const UnitRegistry* registry_;
  TrainConfig config_;
  std::vector<State> states_;
};

}  // namespace modex
