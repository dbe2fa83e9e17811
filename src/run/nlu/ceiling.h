#pragma once

#include <functional>
#include <vector>

#include "parallel/device_context.h"

namespace modex {

/// The FLOP/s that all ranks' hardware can reach together: on a CPU's registers, or else in the
/// library's best large product. They all make each call together.
class Ceiling {
 public:
  /// `settle` waits for the device.
  Ceiling(const DeviceContext& context, std::function<void()> settle);

  /// Multiplies for a moment, on all ranks at once as in training.
  void sample();
  /// A machine's speed drifts, so this is what to hold the mean of steps between the samples to.
  double mean() const;
  double best() const;

 private:
  /// Multiplies matrices of `size` for `seconds`, or once, and returns the rate.
  double run(int64_t size, double seconds) const;

  Channel* channel_;
  at::TensorOptions options_;
  std::function<void()> settle_;
  /// Of the matrices, or 0 where the registers set the limit.
  int64_t size_ = 0;
  std::vector<double> rates_;
};

}  // namespace modex
