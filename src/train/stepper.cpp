#include "train/stepper.h"

#include <ATen/ops/stack.h>

#include <cmath>

#include "core/phases.h"

namespace modex {

Stepper::Stepper(const UnitRegistry& registry, const Layout& layout, const TrainConfig& config)
    : world_(&layout.world()),
      clip_norm_(config.clip_norm),
      reducer_(registry),
      optimizer_(registry, config) {}

Stepper::Totals Stepper::step(Task& task, double learning_rate) {
  const Contribution contribution = task.accumulate(reducer_);
  const at::Tensor sums = finish(contribution, learning_rate);
  task.prefetch();
  const Totals totals = read(sums, contribution.utterances);
  task.end_step();
  return totals;
}

at::Tensor Stepper::finish(const Contribution& contribution, double learning_rate) {
  reducer_.finish(contribution.used_branches);

  const InPhase phase(Phase::kOptimizer);
  at::Tensor sums =
      at::stack({contribution.loss, optimizer_.squared_norm(contribution.used_branches)});
  {
    const InPhase waiting(Phase::kReduction);
    world_->all_reduce(sums, "the loss and the gradient norm")->wait();
  }

  // The scale stays on the device, so the update need not wait for the host.
  const at::Tensor scale =
      clip_norm_ > 0 ? sums[1].rsqrt().mul_(clip_norm_).clamp_max_(1) : sums.new_ones({});
  optimizer_.step(contribution.used_branches, learning_rate, scale.to(at::kFloat));
  return sums;
}

Stepper::Totals Stepper::read(const at::Tensor& sums, int64_t utterances) const {
  world_->drain();
  const at::Tensor host = sums.cpu();
  const auto* numbers = host.const_data_ptr<double>();
  return {numbers[0], std::sqrt(numbers[1]), utterances};
}

}  // namespace modex
