#include "train/optimizer.h"

#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>

#include <cmath>
#include <utility>

#include "core/phases.h"
#include "kernels/launch.h"
#include "kernels/tensors.h"
#include "parallel/shard_collective.h"

namespace modex {
namespace {

/// Lists parts of units for the kernels.
class SegmentList {
 public:
  explicit SegmentList(at::Device device) : device_(device), launch_(device) {}

  /// With `moments`, the part lies in this rank's slice.
  void add(const Unit& unit, int64_t begin, int64_t end, const Moments* moments = nullptr,
           kernels::AdamWSettings settings = {}) {
    if (begin >= end) return;
    kernels::Segment segment{.first_pack = packs_,
                             .packs = (end - begin) / kernels::kWide,
                             .values = launch_.data<float>(unit.values) + begin,
                             .grads = launch_.data<float>(unit.grads) + begin,
                             .settings = settings};
    if (unit.rounded.scalar_type() != at::kFloat)
      segment.rounded = launch_.data<at::BFloat16>(unit.rounded) + begin;
    if (moments != nullptr) {
      segment.means = launch_.data<float>(moments->mean) + (begin - unit.slice.begin);
      segment.variances = launch_.data<float>(moments->variance) + (begin - unit.slice.begin);
    }
    packs_ += segment.packs;
    segments_.push_back(segment);
  }

  const std::vector<kernels::Segment>& segments() const { return segments_; }
  int64_t packs() const { return packs_; }

  /// Copies the list to the device, without waiting.
  kernels::SegmentTable upload() {
    table_ = {segments_, device_};
    return {table_.data(), table_.size()};
  }

 private:
  at::Device device_;
  kernels::Launcher launch_;
  std::vector<kernels::Segment> segments_;
  int64_t packs_ = 0;
  DeviceTable<kernels::Segment> table_;
};

/// A launch costs a CPU nothing, and a loop over one buffer is the one that compilers vectorize.
template <typename T>
void update_on_cpu(const kernels::Segment& segment, T* rounded, const float* grad_scale) {
  const kernels::Launcher launch(at::kCPU);
  launch(kernels::AdamW<T>{segment.settings, grad_scale, segment.values, segment.grads,
                           segment.means, segment.variances, rounded},
         segment.packs * kernels::kWide);
}

at::Tensor own_part(const Unit& unit, const at::Tensor& buffer) {
  return buffer.slice(0, unit.slice.begin, unit.slice.end);
}

void take_sgd_step(const Unit& unit, double rate, double decay, const at::Tensor& grad_scale) {
  unit.values.slice(0, unit.slice.begin, std::min(unit.decaying, unit.slice.end))
      .mul_(1 - (rate * decay));
  own_part(unit, unit.values).addcmul_(own_part(unit, unit.grads), grad_scale, -rate);
  own_part(unit, unit.grads).zero_();
  unit.round_values();
}

}  // namespace

double learning_rate_at(const TrainConfig& config, int64_t step, int64_t total_steps) {
  const auto now = static_cast<double>(step);
  const auto total = static_cast<double>(total_steps);
  const double warmup = std::round(config.warmup * total);
  return config.learning_rate *
         (now <= warmup ? now / warmup : (total + 1 - now) / (total - warmup));
}

AdamW::AdamW(const UnitRegistry& registry, TrainConfig config)
    : registry_(&registry), config_(std::move(config)) {
  for (const Unit& unit : registry.units()) {
    if (!unit.learns_here()) continue;
    const int64_t size = unit.slice.size();
    const at::Tensor moments = large_zeros(2 * size, unit.values.options());
    states_.push_back({&unit, moments.narrow(0, 0, size), moments.narrow(0, size, size)});
  }
}

double AdamW::rate_scale(Unit::Role role) const {
  if (role == Unit::Role::kExpert) return config_.expert_lr_scale;
  return role == Unit::Role::kHead ? config_.head_lr_scale : 1;
}

at::Tensor AdamW::squared_norm(std::span<const uint8_t> used_branches) const {
  constexpr int64_t kEnoughThreads = int64_t{1} << 18;
  const at::Device device = registry_->device();
  SegmentList list(device);
  std::vector<at::Tensor> squares;
  for (const State& state : states_) {
    const Unit& unit = *state.unit;
    if (!unit.used_by(used_branches) || unit.slice.size() == 0) continue;
    list.add(unit, unit.slice.begin, unit.slice.end);
    if (device.is_cpu())
      squares.push_back(own_part(unit, unit.grads).dot(own_part(unit, unit.grads)));
  }
  if (list.packs() == 0) return at::zeros({}, at::device(device).dtype(at::kDouble));
  if (device.is_cpu()) return at::stack(squares).sum(at::kDouble);

  const kernels::Launcher launch(device);
  const int64_t items = std::min(list.packs(), kEnoughThreads);
  const at::Tensor sums = at::empty({items}, at::device(device).dtype(at::kFloat));
  launch(kernels::SquareSegments{list.upload(), list.packs(), items, launch.data<float>(sums)},
         items);
  return sums.sum(at::kDouble);
}

void AdamW::step(std::span<const uint8_t> used_branches, double learning_rate,
                 const at::Tensor& grad_scale) {
  std::vector<State*> shared;
  std::vector<State*> exclusive;
  for (State& state : states_) {
    const Unit& unit = *state.unit;
    if (!unit.used_by(used_branches)) continue;
    ++state.steps;
    (unit.has_copies ? shared : exclusive).push_back(&state);
  }
  std::vector<ShardedBuffer> weights;
  for (const Bucket& bucket : registry_->buckets()) {
    const Unit& first = *bucket.units.front();
    if (bucket.is_shared_here() && (!first.expert() || first.used_by(used_branches)))
      weights.push_back({bucket.values, &bucket.hops});
  }
  // The weights that others wait for come first, and travel while the rest are updated.
  update(shared, learning_rate, grad_scale);
  ShardCollective gather(registry_->layout(), ShardCollective::Kind::kAllGather, std::move(weights),
                         "the new weights");
  update(exclusive, learning_rate, grad_scale);
  {
    const InPhase waiting(Phase::kReduction);
    gather.wait();
  }
  refresh(shared);
}

void AdamW::update(std::span<State* const> states, double learning_rate,
                   const at::Tensor& grad_scale) const {
  using Settings = kernels::AdamWSettings;
  const at::Device device = registry_->device();
  SegmentList list(device);
  for (const State* state : states) {
    const Unit& unit = *state->unit;
    const double rate = learning_rate * rate_scale(unit.role);
    if (config_.optimizer == OptimizerKind::kSgd) {
      take_sgd_step(unit, rate, config_.weight_decay, grad_scale);
      continue;
    }
    const auto steps = static_cast<double>(state->steps);
    Settings settings{
        .step_size = static_cast<float>(rate / (1 - std::pow(Settings::kBeta1, steps))),
        .deviation_scale = static_cast<float>(1 / std::sqrt(1 - std::pow(Settings::kBeta2, steps))),
        .shrink = static_cast<float>(1 - (rate * config_.weight_decay))};
    list.add(unit, unit.slice.begin, std::min(unit.decaying, unit.slice.end), state, settings);
    settings.shrink = 1;
    list.add(unit, std::max(unit.decaying, unit.slice.begin), unit.slice.end, state, settings);
  }
  if (list.packs() == 0) return;
  const kernels::Launcher launch(device);
  const float* scale = launch.data<float>(grad_scale);
  if (!device.is_cpu()) return launch(kernels::UpdateSegments{list.upload(), scale}, list.packs());
  for (const kernels::Segment& segment : list.segments()) {
    segment.rounded == nullptr ? update_on_cpu<float>(segment, nullptr, scale)
                               : update_on_cpu(segment, segment.rounded, scale);
  }
}

void AdamW::refresh(std::span<State* const> states) const {
  const at::Device device = registry_->device();
  SegmentList list(device);
  for (const State* state : states) {
    const Unit& unit = *state->unit;
    for (const auto& [begin, end] :
         {std::pair(int64_t{0}, unit.slice.begin), {unit.slice.end, unit.values.numel()}}) {
      if (!device.is_cpu()) {
        list.add(unit, begin, end);
      } else if (begin < end) {
        unit.grads.slice(0, begin, end).zero_();
        if (unit.rounded.scalar_type() != at::kFloat)
          unit.rounded.slice(0, begin, end).copy_(unit.values.slice(0, begin, end));
      }
    }
  }
  const kernels::Launcher launch(device);
  if (list.packs() > 0) launch(kernels::RefreshSegments{list.upload()}, list.packs());
}

}  // namespace modex
