#pragma once

#include <span>

#include "core/random.h"
#include "models/nli/decisions.h"

namespace modex {

/// A policy that is blind to the input, over numbers that the caller owns. Each state has a row,
/// which is laid out as an example's `Decisions::outputs`.
struct PolicyTable {
  Learner rule = Learner::kAdvantage;
  int actions = 0;
  std::span<float> values;

  void initialize(Random random) const;
  /// Not yet chosen.
  Decisions look_up(std::span<const int64_t> states) const;
  /// Adds the examples' gradients to `sums`, which is in fixed point and laid out as `values`.
  static void add_statistics(const Decisions& decisions, std::span<const int64_t> states,
                             std::span<int64_t> sums);
  /// A step of gradient descent, with the sums of all ranks. `rate` is per example.
  void descend(std::span<const int64_t> sums, double rate) const;
};

}  // namespace modex
