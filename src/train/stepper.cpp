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

Stepper::Queued Stepper::step(Task& task, double learning_rate) {
  Queued queued = finish(task.accumulate(reducer_), learning_rate);
  queued.expert_usage = task.end_step();
  task.prefetch();
  return queued;
}

Stepper::Queued Stepper::finish(const Contribution& contribution, double learning_rate) {
  reducer_.finish(contribution.used_branches);

  const InPhase phase(Phase::kOptimizer);
  const at::Tensor sums =
      at::stack({contribution.loss, optimizer_.squared_norm(contribution.used_branches)});
  {
    const InPhase waiting(Phase::kReduction);
    world_->all_reduce(sums, "the loss and the gradient norm")->wait();
  }

  // The scale stays on the device, so the update need not wait for the host.
  const at::Tensor scale =
      clip_norm_ > 0 ? sums[1].rsqrt().mul_(clip_norm_).clamp_max_(1) : sums.new_ones({});
  optimizer_.step(contribution.used_branches, learning_rate, scale.to(at::kFloat));
  return {Readback(sums), contribution.utterances};
}

Stepper::Totals Stepper::read_behind(const Queued& step) const {
  world_->wait_until([&] { return step.sums.arrived(); }, "a step to end");
  const auto* numbers = step.sums.read().const_data_ptr<double>();
  return {numbers[0], std::sqrt(numbers[1]), step.utterances, step.expert_usage()};
}

Stepper::Totals Stepper::read(const Queued& step) const {
  world_->drain();
  return read_behind(step);
}

}  // namespace modex
