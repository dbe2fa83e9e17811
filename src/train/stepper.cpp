#include "train/stepper.h"

#include <ATen/ops/stack.h>

#include <cmath>

namespace modex {

Stepper::Stepper(const UnitRegistry& registry, const Layout& layout, const TrainConfig& config)
    : registry_(&registry),
      world_(&layout.world()),
      clip_norm_(config.clip_norm),
      reducer_(registry, layout),
      optimizer_(registry, config) {}

Stepper::Totals Stepper::finish(const Contribution& contribution, double learning_rate) {
  reducer_.finish(contribution.used_branches);

  // Only a unit's keeper counts it, so the norm has each parameter once on any layout.
  const at::Tensor squares = contribution.loss.new_zeros({});
  for (const Unit& unit : registry_->units()) {
    if (unit.keeper == world_->rank() && unit.learns_here() &&
        unit.used_by(contribution.used_branches)) {
      squares.add_(unit.grads.dot(unit.grads));
    }
  }
  const at::Tensor sums = at::stack({contribution.loss, squares});
  world_->all_reduce(sums, "the loss and the gradient norm")->wait();

  // The divisor stays on the device, so the update need not wait for the host.
  const at::Tensor divisor =
      clip_norm_ > 0 ? sums[1].sqrt().div_(clip_norm_).clamp_min_(1) : sums.new_ones({});
  optimizer_.step(contribution.used_branches, learning_rate, divisor.to(at::kFloat));

  const at::Tensor host = sums.cpu();
  return {host[0].item<double>(), std::sqrt(host[1].item<double>())};
}

}  // namespace modex
