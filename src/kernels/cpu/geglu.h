#pragma once

#include "kernels/cpu/gemm_finish.h"
#include "kernels/cpu/isa.h"
#include "kernels/geglu.h"

namespace modex::cpu {

/// The kernel's rows from `begin` up to `end`. Its own text calls erf, which is not vectorized.
template <typename T>
void geglu(const kernels::Geglu<T>& kernel, int64_t begin, int64_t end) {
  vectorized([=]<typename S>(S) {
    const int64_t width = kernel.width;
    for (int64_t row = begin; row < end; ++row) {
      T* a = kernel.x + (2 * row * width);
      T* b = a + width;
      for (int64_t i = 0; i < width; i += S::kLanes) {
        typename S::Floats slope;
        const auto value = gelu<S>(S::load(a + i, width - i), slope);
        const auto gate = S::load(b + i, width - i);
        S::store(kernel.out + (row * width) + i, value * gate, width - i);
        S::store(a + i, slope * gate, width - i);
        S::store(b + i, value, width - i);
      }
    }
  });
}

}  // namespace modex::cpu
