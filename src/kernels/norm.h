#pragma once

#include <cmath>

#include "kernels/dropout_mask.h"
#include "kernels/warp.h"

// y = norm(residual + dropout(x)) over [rows, width], in one pass over memory each way.
namespace modex::kernels {

template <typename T>
struct Norm {
  DropoutMask mask;
  const int64_t* keys;
  int64_t rows;
  int64_t width;
  const float* weight;
  // For the backward pass. Null if there will be none.
  T* normalized;
  float* inverse_deviations;
};

/// A warp per row, with `width` floats of scratch.
template <typename T>
struct NormForward {
  Norm<T> n;
  const float* bias;  // May be null.
  float epsilon;
  const T* x;
  const T* residual;  // Null for a plain norm, which has no dropout either.
  T* y;

  template <typename Warp>
  C10_HOST_DEVICE void operator()(int64_t row, Warp warp) const {
    const int64_t at = row * n.width;
    const float share = 1 / static_cast<float>(n.width);
    float* z = warp.scratch;
    if (residual == nullptr) {
      warp.for_each(n.width, [&](int64_t i) { z[i] = get(x + at + i); });
    } else if (!n.mask.active()) {
      warp.for_each(n.width, [&](int64_t i) { z[i] = get(residual + at + i) + get(x + at + i); });
    } else {
      const uint32_t key = n.mask.row(n.keys[row]);
      warp.for_each(n.width, [&](int64_t i) {
        z[i] = get(residual + at + i) + (get(x + at + i) * n.mask.factor(key, i));
      });
    }
    const float mean = share * warp.sum(n.width, [&](int64_t i) { return z[i]; });
    const float variance =
        share * warp.sum(n.width, [&](int64_t i) { return (z[i] - mean) * (z[i] - mean); });
    const float scale = 1 / sqrtf(variance + epsilon);
    const auto scaled = [&](int64_t i) { return (z[i] - mean) * scale * n.weight[i]; };
    if (bias != nullptr) {
      warp.for_each(n.width, [&](int64_t i) { put(y + at + i, scaled(i) + bias[i]); });
    } else {
      warp.for_each(n.width, [&](int64_t i) { put(y + at + i, scaled(i)); });
    }
    if (n.normalized == nullptr) return;
    warp.for_each(n.width, [&](int64_t i) { put(n.normalized + at + i, (z[i] - mean) * scale); });
    warp.once([&] { n.inverse_deviations[row] = scale; });
  }
};

/// A warp per chunk of rows, with twice `width` floats of scratch.
template <typename T>
struct NormBackward {
  Norm<T> n;
  int64_t chunk_rows;
  const T* grad;
  T* grad_sum;  // The residual's, or that of a plain norm's input.
  T* grad_x;    // Null for a plain norm.
  // Null if frozen. Chunk c adds to those at c * chunk_stride, which only a GPU may leave at 0.
  float* weight_grad;
  float* bias_grad;
  int64_t chunk_stride;

  template <typename Warp>
  C10_HOST_DEVICE void operator()(int64_t chunk, Warp warp) const {
    float* of_weight = warp.scratch;
    float* of_bias = warp.scratch + n.width;
    const float share = 1 / static_cast<float>(n.width);
    warp.for_each(2 * n.width, [&](int64_t i) { of_weight[i] = 0; });
    for (int64_t row = chunk * chunk_rows; row < n.rows && row < (chunk + 1) * chunk_rows; ++row) {
      const int64_t at = row * n.width;
      const T* z = n.normalized + at;
      const auto pull = [&](int64_t i) { return get(grad + at + i) * n.weight[i]; };
      const float mean = share * warp.sum(n.width, pull);
      const float slope =
          share * warp.sum(n.width, [&](int64_t i) { return pull(i) * get(z + i); });
      const float scale = n.inverse_deviations[row];
      const auto result = [&](int64_t i) {
        return scale * (pull(i) - mean - (slope * get(z + i)));
      };
      warp.for_each(n.width, [&](int64_t i) {
        of_weight[i] += get(grad + at + i) * get(z + i);
        of_bias[i] += get(grad + at + i);
        put(grad_sum + at + i, result(i));
      });
      if (grad_x == nullptr) continue;
      const uint32_t key = n.mask.row(n.keys[row]);
      warp.for_each(n.width,
                    [&](int64_t i) { put(grad_x + at + i, result(i) * n.mask.factor(key, i)); });
    }
    if (weight_grad == nullptr) return;
    warp.for_each(n.width, [&](int64_t i) {
      add_atomically(weight_grad + (chunk * chunk_stride) + i, of_weight[i]);
      if (bias_grad != nullptr) add_atomically(bias_grad + (chunk * chunk_stride) + i, of_bias[i]);
    });
  }
};

}  // namespace modex::kernels
