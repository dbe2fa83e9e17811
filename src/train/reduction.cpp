#include "train/reduction.h"

#include <utility>

#include "core/phases.h"

namespace modex {

GradientReducer::GradientReducer(const UnitRegistry& registry, const Layout& layout,
                                 int64_t bucket_bytes)
    : registry_(&registry), layout_(&layout) {
  const at::Tensor& grads = registry.replicated_grads();
  int64_t end = grads.numel();
  for (size_t index = registry.units().size(); index-- > 0;) {
    const Unit& unit = registry.units()[index];
    if (unit.expert() || !unit.learns_here()) continue;
    const int64_t begin = unit.grads.storage_offset();
    if (begin > 0 && (end - begin) * grads.element_size() < bucket_bytes) continue;
    buckets_.push_back({index, grads.slice(0, begin, end)});
    end = begin;
  }
}

void GradientReducer::complete_from(const Unit& unit) { send_buckets_from(unit.index); }

void GradientReducer::send_buckets_from(size_t unit) {
  const InPhase phase(Phase::kReduction);
  for (; next_bucket_ < buckets_.size() && buckets_[next_bucket_].first_unit >= unit;
       ++next_bucket_) {
    in_flight_.push_back(
        layout_->world().all_reduce(buckets_[next_bucket_].grads, "the shared gradients"));
  }
}

void GradientReducer::complete_experts(std::span<const uint8_t> used_branches) {
  const InPhase phase(Phase::kReduction);
  if (std::exchange(experts_sent_, true)) return;
  for (const Unit& unit : registry_->units()) {
    const std::optional<int> expert = unit.expert();
    // A copy that got no rows joins in with zeros, or the copies would drift apart.
    if (expert && layout_->placement().replicas() > 1 && unit.learns_here() &&
        unit.used_by(used_branches)) {
      in_flight_.push_back(
          layout_->copies(*expert).all_reduce(unit.grads, "an expert's gradients"));
    }
  }
}

void GradientReducer::finish(std::span<const uint8_t> used_branches) {
  const InPhase phase(Phase::kReduction);
  complete_experts(used_branches);
  send_buckets_from(0);
  for (const auto& work : in_flight_) work->wait();
  in_flight_.clear();
  next_bucket_ = 0;
  experts_sent_ = false;
}

}  // namespace modex
