#pragma once

#include "kernels/dropout_mask.h"
#include "kernels/pack.h"

namespace modex::kernels {

/// out = mask * in + residual, over [tokens, width]. One item per pack.
template <typename T, int N>
struct Dropout {
  DropoutMask mask;
  const int64_t* keys;
  const T* in;
  const T* residual;  // May be null.
  T* out;
  int64_t width;

  C10_HOST_DEVICE void operator()(int64_t item) const {
    const int64_t at = item * N;
    const int64_t token = at / width;
    const int64_t column = at - (token * width);
    const uint32_t row = mask.row(keys[token]);
    const auto x = Pack<N>::load(in + at);
    auto y = residual != nullptr ? Pack<N>::load(residual + at) : Pack<N>();
    for (int i = 0; i < N; ++i) y.lanes[i] += x.lanes[i] * mask.factor(row, column + i);
    y.store(out + at);
  }
};

}  // namespace modex::kernels
