#include "train/optimizer.h"

#include <ATen/ops/_fused_adamw.h>

#include <cmath>
#include <map>

namespace modex {
namespace {

constexpr double kBeta1 = 0.9;
constexpr double kBeta2 = 0.999;
constexpr double kEpsilon = 1e-8;

/// The tensors that share a learning rate and a weight decay, and so one kernel call.
struct Group {
  std::vector<at::Tensor> values;
  std::vector<at::Tensor> grads;
  std::vector<at::Tensor> means;
  std::vector<at::Tensor> variances;
  std::vector<at::Tensor> steps;

  void add(const AdamW::State& state, int64_t begin, int64_t end) {
    values.push_back(state.unit->values.slice(0, begin, end));
    grads.push_back(state.unit->grads.slice(0, begin, end));
    means.push_back(state.mean.slice(0, begin, end));
    variances.push_back(state.variance.slice(0, begin, end));
    steps.push_back(state.steps);
  }
};

}  // namespace

double learning_rate_at(const TrainConfig& config, int64_t step, int64_t total_steps) {
  const auto now = static_cast<double>(step);
  const auto total = static_cast<double>(total_steps);
  const double warmup = std::round(config.warmup * total);
  return config.learning_rate *
         (now <= warmup ? now / warmup : (total + 1 - now) / (total - warmup));
}

AdamW::AdamW(const UnitRegistry& registry, const TrainConfig& config) : config_(config) {
  for (const Unit& unit : registry.units()) {
    if (!unit.learns_here()) continue;
    const at::Tensor& like = unit.values;
    states_.push_back(
        {&unit, like.new_zeros(like.sizes()), like.new_zeros(like.sizes()), like.new_zeros({})});
  }
}

double AdamW::rate_scale(Unit::Role role) const {
  if (role == Unit::Role::kExpert) return config_.expert_lr_scale;
  return role == Unit::Role::kHead ? config_.head_lr_scale : 1;
}

void AdamW::step(std::span<const uint8_t> used_branches, double learning_rate,
                 const at::Tensor& divisor) {
  std::map<std::pair<double, double>, Group> groups;
  for (const State& state : states_) {
    const Unit& unit = *state.unit;
    if (!unit.used_by(used_branches)) continue;
    state.steps.add_(1);
    const double rate = learning_rate * rate_scale(unit.role);
    groups[{rate, config_.weight_decay}].add(state, 0, unit.decaying);
    groups[{rate, 0}].add(state, unit.decaying, unit.values.numel());
  }
  for (const auto& [settings, group] : groups) {
    at::_fused_adamw_(group.values, group.grads, group.means, group.variances, {}, group.steps,
                      settings.first, kBeta1, kBeta2, settings.second, kEpsilon, false, false,
                      divisor);
    for (const at::Tensor& grad : group.grads) grad.zero_();
  }
}

}  // namespace modex
