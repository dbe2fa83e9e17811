#include "train/optimizer.h"

#include <cmath>
#include <utility>

#include "kernels/launch.h"
#include "kernels/tensors.h"

namespace modex {
namespace {

template <typename T>
void update(const AdamW::State& state, int64_t begin, int64_t end,
            const kernels::AdamWSettings& settings, const at::Tensor& grad_scale) {
  const Unit& unit = *state.unit;
  const kernels::Launcher launch(unit.values.device());
  const auto floats = [&](const at::Tensor& buffer) { return launch.data<float>(buffer) + begin; };
  launch(kernels::AdamW<T>{settings, launch.data<float>(grad_scale), floats(unit.values),
                           floats(unit.grads), floats(state.mean), floats(state.variance),
                           launch.data<T>(unit.rounded) + begin},
         end - begin);
}

}  // namespace

double learning_rate_at(const TrainConfig& config, int64_t step, int64_t total_steps) {
  const auto now = static_cast<double>(step);
  const auto total = static_cast<double>(total_steps);
  const double warmup = std::round(config.warmup * total);
  return config.learning_rate *
         (now <= warmup ? now / warmup : (total + 1 - now) / (total - warmup));
}

AdamW::AdamW(const UnitRegistry& registry, TrainConfig config) : config_(std::move(config)) {
  for (const Unit& unit : registry.units()) {
    if (!unit.learns_here()) continue;
    const at::Tensor moments = large_zeros(2 * unit.values.numel(), unit.values.options());
    const std::vector<at::Tensor> halves = moments.chunk(2);
    states_.push_back({&unit, halves[0], halves[1]});
  }
}

double AdamW::rate_scale(Unit::Role role) const {
  if (role == Unit::Role::kExpert) return config_.expert_lr_scale;
  return role == Unit::Role::kHead ? config_.head_lr_scale : 1;
}

void AdamW::step(std::span<const uint8_t> used_branches, double learning_rate,
                 const at::Tensor& grad_scale) {
  using Settings = kernels::AdamWSettings;
  for (State& state : states_) {
    const Unit& unit = *state.unit;
    if (!unit.used_by(used_branches)) continue;
    const auto steps = static_cast<double>(++state.steps);
    const double rate = learning_rate * rate_scale(unit.role);
    if (config_.optimizer == OptimizerKind::kSgd) {
      unit.values.narrow(0, 0, unit.decaying).mul_(1 - (rate * config_.weight_decay));
      unit.values.addcmul_(unit.grads, grad_scale, -rate);
      unit.grads.zero_();
      unit.round_values();
      continue;
    }
    Settings settings{
        .step_size = static_cast<float>(rate / (1 - std::pow(Settings::kBeta1, steps))),
        .deviation_scale = static_cast<float>(1 / std::sqrt(1 - std::pow(Settings::kBeta2, steps))),
        .shrink = static_cast<float>(1 - (rate * config_.weight_decay))};
    const auto run =
        unit.rounded.scalar_type() == at::kFloat ? update<float> : update<at::BFloat16>;
    run(state, 0, unit.decaying, settings, grad_scale);
    settings.shrink = 1;
    run(state, unit.decaying, unit.values.numel(), settings, grad_scale);
  }
}

}  // namespace modex
