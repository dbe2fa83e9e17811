#pragma once

#include <deque>
#include <span>
#include <vector>

#include "nn/units.h"
#include "parallel/shard_collective.h"

namespace modex {

/// Reduce-scatters gradients: those of shared units over all ranks, and those of an expert over its
/// copies. Both leave while the backward pass still runs.
class GradientReducer {
 public:
  explicit GradientReducer(const UnitRegistry& registry) : registry_(&registry) {}

  /// Says that `unit` and all replicated units after it have their whole gradient for this step.
  void complete_from(const Unit& unit);
  /// Says that all experts have theirs.
  void complete_experts(std::span<const uint8_t> used_branches);
  /// Sends what is left and waits for it all. Each unit's `slice` then has its summed gradient.
  void finish(std::span<const uint8_t> used_branches);

 private:
  void send_buckets_from(size_t unit);
  void send(std::vector<ShardedBuffer> grads, std::string_view what);

  const UnitRegistry* registry_;
  size_t next_bucket_ = 0;
  bool experts_sent_ = false;
  std::deque<ShardCollective> in_flight_;
};

}  // namespace modex
