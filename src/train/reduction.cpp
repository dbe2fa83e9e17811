#include "train/reduction.h"

#include <utility>

#include "core/phases.h"

namespace modex {

void GradientReducer::complete_from(const Unit& unit) { send_buckets_from(unit.index); }

void GradientReducer::send_buckets_from(size_t unit) {
  const InPhase phase(Phase::kReduction);
  const std::vector<Bucket>& buckets = registry_->buckets();
  std::vector<ShardedBuffer> grads;
  for (; next_bucket_ < buckets.size(); ++next_bucket_) {
    const Bucket& bucket = buckets[next_bucket_];
    if (bucket.units.front()->expert() || bucket.units.front()->index < unit) break;
    if (bucket.is_shared_here()) grads.push_back({bucket.grads, &bucket.hops});
  }
  if (!grads.empty()) send(std::move(grads), "the shared gradients");
}

void GradientReducer::complete_experts(std::span<const uint8_t> used_branches) {
  const InPhase phase(Phase::kReduction);
  if (std::exchange(experts_sent_, true)) return;
  std::vector<ShardedBuffer> grads;
  for (const Bucket& bucket : registry_->buckets()) {
    const Unit& unit = *bucket.units.front();
    // A copy that got no rows joins in with zeros.
    if (unit.expert() && bucket.is_shared_here() && unit.used_by(used_branches))
      grads.push_back({bucket.grads, &bucket.hops});
  }
  send(std::move(grads), "the experts' gradients");
}

// On a GPU, the sums within the node have had a layer's time to end, and can go on to the network.
// A CPU would stand still for them, and so wait at every layer for whichever rank is slowest there.
void GradientReducer::send(std::vector<ShardedBuffer> grads, std::string_view what) {
  const bool has_network = registry_->layout().placement().nodes() > 1;
  if (has_network && !in_flight_.empty() && !registry_->device().is_cpu())
    in_flight_.back().end_first_stage();
  in_flight_.emplace_back(registry_->layout(), ShardCollective::Kind::kReduceScatter,
                          std::move(grads), what);
}

void GradientReducer::finish(std::span<const uint8_t> used_branches) {
  const InPhase phase(Phase::kReduction);
  complete_experts(used_branches);
  send_buckets_from(0);
  for (ShardCollective& sum : in_flight_) sum.end_first_stage();
  for (ShardCollective& sum : in_flight_) sum.wait();
  in_flight_.clear();
  next_bucket_ = 0;
  experts_sent_ = false;
}

}  // namespace modex
