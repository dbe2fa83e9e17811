#pragma once

#include <memory>
#include <span>
#include <vector>

#include "nn/units.h"

namespace modex {

/// Sums gradients: those of replicated units over all ranks, in buckets, and those of an expert
/// over its copies. Both leave while the backward pass still runs.
class GradientReducer {
 public:
  static constexpr int64_t kBucketBytes = int64_t{4} << 20;

  GradientReducer(const UnitRegistry& registry, const Layout& layout,
                  int64_t bucket_bytes = kBucketBytes);

  /// Says that `unit` and all replicated units after it have their whole gradient for this step.
  void complete_from(const Unit& unit);
  /// Says that all experts have theirs.
  void complete_experts(std::span<const uint8_t> used_branches);
  /// Sends what is left and waits for it all.
  void finish(std::span<const uint8_t> used_branches);

 private:
  struct Bucket {
    size_t first_unit = 0;
    at::Tensor grads;
  };

  void send_buckets_from(size_t unit);

  const UnitRegistry* registry_;
  const Layout* layout_;
  /// Last units first, as the backward pass completes them.
  std::vector<Bucket> buckets_;
  size_t next_bucket_ = 0;
  bool experts_sent_ = false;
  std::vector<std::unique_ptr<Work>> in_flight_;
};

}  // namespace modex
