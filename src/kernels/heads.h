#pragma once

#include <cmath>

#include "kernels/warp.h"

// What lies before and after the heads, all in fp32.
namespace modex::kernels {

/// Each sequence's mean row. A warp per sequence.
struct MeanPool {
  const int64_t* offsets;
  int64_t width;
  const float* x;
  float* means;

  template <typename Warp>
  C10_HOST_DEVICE void operator()(int64_t sequence, Warp warp) const {
    float* mean = means + (sequence * width);
    const int64_t first = offsets[sequence];
    const int64_t end = offsets[sequence + 1];
    const float share = 1 / static_cast<float>(end - first);
    warp.for_each(width, [&](int64_t i) { mean[i] = 0; });
    for (int64_t row = first; row < end; ++row)
      warp.for_each(width, [&](int64_t i) { mean[i] += x[(row * width) + i]; });
    warp.for_each(width, [&](int64_t i) { mean[i] *= share; });
  }
};

/// Its gradient. A warp per sequence.
struct MeanPoolBackward {
  const int64_t* offsets;
  int64_t width;
  const float* grad;
  float* grad_x;

  template <typename Warp>
  C10_HOST_DEVICE void operator()(int64_t sequence, Warp warp) const {
    const int64_t first = offsets[sequence];
    const int64_t end = offsets[sequence + 1];
    const float share = 1 / static_cast<float>(end - first);
    for (int64_t row = first; row < end; ++row) {
      warp.for_each(width, [&](int64_t i) {
        grad_x[(row * width) + i] = grad[(sequence * width) + i] * share;
      });
    }
  }
};

/// Adds the weighted cross-entropy to `loss`, and gives its gradient. A warp per row.
struct CrossEntropy {
  static constexpr bool kAtomic = true;

  int64_t classes;
  const float* logits;
  const int64_t* targets;
  double weight;
  /// The share of the target that is spread over the classes whose logits are finite.
  float smoothing;
  double* loss;
  float* grads;

  template <typename Warp>
  C10_HOST_DEVICE void operator()(int64_t row, Warp warp) const {
    const float* x = logits + (row * classes);
    float* grad = grads + (row * classes);
    const int64_t target = targets[row];
    const float highest = warp.highest(classes, [&](int64_t i) { return x[i]; });
    warp.for_each(classes, [&](int64_t i) { grad[i] = expf(x[i] - highest); });
    // Apart from the target's own term, which would swallow a small loss.
    const float others = warp.sum(classes, [&](int64_t i) { return i == target ? 0 : grad[i]; });
    const float total = others + expf(x[target] - highest);
    const float scale = static_cast<float>(weight) / total;
    warp.for_each(classes, [&](int64_t i) { grad[i] = (i == target ? -others : grad[i]) * scale; });
    float value = logf(total) + (highest - x[target]);
    if (smoothing > 0) {
      const auto open = [&](int64_t i) { return x[i] > -INFINITY; };
      const float share =
          smoothing / warp.sum(classes, [&](int64_t i) { return open(i) ? 1.0F : 0.0F; });
      value +=
          share * warp.sum(classes, [&](int64_t i) { return open(i) ? x[target] - x[i] : 0.0F; });
      warp.for_each(classes, [&](int64_t i) {
        grad[i] +=
            static_cast<float>(weight) * ((i == target ? smoothing : 0) - (open(i) ? share : 0));
      });
    }
    warp.once([&] { add_atomically(loss, weight * value); });
  }
};

}  // namespace modex::kernels
