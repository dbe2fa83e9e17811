#pragma once

#include <ATen/core/Tensor.h>

#include <deque>
#include <vector>

#include "parallel/sharding.h"

namespace modex {

struct Unit;

/// Trainable units that lie end to end on the same ranks, and are reduced and sharded as one
/// buffer: some shared units, or one expert.
struct Bucket {
  /// In registry order.
  std::vector<const Unit*> units;
  Sharding sharding;

  // Set by UnitRegistry on the ranks that hold it.
  at::Tensor values;
  at::Tensor grads;
  Hops hops;

  /// Whether this rank holds it together with others.
  bool is_shared_here() const { return grads.defined() && sharding.numbers_sent() > 0; }
};

/// The shared units' buckets, last units first as the backward pass completes them, and then the
/// experts'. Shared units are sharded evenly. A copied expert's moments go to the holders that have
/// the least state.
std::vector<Bucket> plan_buckets(const std::deque<Unit>& units, const Placement& placement,
                                 int64_t bucket_bytes);

}  // namespace modex
