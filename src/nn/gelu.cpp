#include "nn/gelu.h"

#include <ATen/Parallel.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/gelu_backward.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "kernels/cpu/exponential.h"
#include "kernels/simd.h"
#include "kernels/tensors.h"

namespace modex {
namespace {

// The value and the slope share one exponential. Φ is formula 26.2.17 of Abramowitz and Stegun,
// which is within 7.5e-8.
MODEX_VECTORIZED void values_and_slopes(const float* in, float* values, float* slopes,
                                        int64_t size) {
  constexpr float kDensityAtZero = std::numbers::inv_sqrtpi_v<float> / std::numbers::sqrt2_v<float>;
  // Past this the density is nothing. Bits order as their numbers do, and compare without traps.
  constexpr auto kFarthest = std::bit_cast<int32_t>(12.0F);
#pragma omp simd
  for (int64_t i = 0; i < size; ++i) {
    const float x = in[i];
    const auto distance =
        std::bit_cast<float>(std::min(std::bit_cast<int32_t>(std::abs(x)), +kFarthest));
    const float density =
        kDensityAtZero * power_of_two(-0.5F * std::numbers::log2e_v<float> * distance * distance);
    const float t = 1 / (1 + (0.2316419F * distance));
    const float tail =
        density * t *
        (0.319381530F +
         (t * (-0.356563782F + (t * (1.781477937F + (t * (-1.821255978F + (t * 1.330274429F))))))));
    const float below = 0.5F + std::copysign(0.5F - tail, x);
    values[i] = x * below;
    slopes[i] = below + (std::copysign(distance, x) * density);
  }
}

}  // namespace

at::Tensor gelu(const Tape& tape, const at::Tensor& x) {
  if (!is_cpu_fp32(x)) {
    tape.record([x](const at::Tensor& grad) { return at::gelu_backward(grad, x); });
    return at::gelu(x);
  }
  constexpr int64_t kPerTask = 16384;
  const at::Tensor input = x.contiguous();
  at::Tensor values = x.new_empty(x.sizes());
  const at::Tensor slopes = x.new_empty(x.sizes());
  at::parallel_for(0, x.numel(), kPerTask, [&](int64_t begin, int64_t end) {
    values_and_slopes(&floats_of(input)[begin], &floats_of(values)[begin],
                      &floats_of(slopes)[begin], end - begin);
  });
  tape.record([slopes](const at::Tensor& grad) -> at::Tensor { return slopes.mul_(grad); });
  return values;
}

}  // namespace modex
