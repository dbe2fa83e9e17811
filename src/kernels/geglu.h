#pragma once

#include "kernels/epilogue.h"

// GEGLU: out = gelu(a) * b, where a row of the input is a and then b.
namespace modex::kernels {

/// A warp per row. The input is replaced by the output's slopes with respect to it.
template <typename T>
struct Geglu {
  int64_t width;  // Of the output.
  T* x;
  T* out;

  template <typename Warp>
  C10_HOST_DEVICE void operator()(int64_t row, Warp warp) const {
    T* a = x + (2 * row * width);
    T* b = a + width;
    warp.for_each(width, [&](int64_t i) {
      const Gelu gelu(get(a + i));
      const float gate = get(b + i);
      put(out + (row * width) + i, gelu.value() * gate);
      put(a + i, gelu.slope() * gate);
      put(b + i, gelu.value());
    });
  }
};

/// A warp per row. The slopes are replaced by the input's gradient.
template <typename T>
struct GegluBackward {
  int64_t width;
  const T* grad;
  T* slopes;

  template <typename Warp>
  C10_HOST_DEVICE void operator()(int64_t row, Warp warp) const {
    T* a = slopes + (2 * row * width);
    T* b = a + width;
    warp.for_each(width, [&](int64_t i) {
      const float pull = get(grad + (row * width) + i);
      put(a + i, get(a + i) * pull);
      put(b + i, get(b + i) * pull);
    });
  }
};

}  // namespace modex::kernels
