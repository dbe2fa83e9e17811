#pragma once

#include <cmath>
#include <type_traits>

#include "kernels/pack.h"

namespace modex::kernels {

struct AdamWSettings {
  static constexpr double kBeta1 = 0.9;
  static constexpr double kBeta2 = 0.999;
  static constexpr double kEpsilon = 1e-8;

  /// The rate over the first moment's bias correction.
  float step_size;
  /// One over the root of the second moment's.
  float deviation_scale;
  /// What weight decay leaves of a weight.
  float shrink;
};

/// Scales a gradient, updates its weight and moments, clears it, and rounds the weight to T for the
/// next step. Memory sets the pace, so it is all one pass. One item per weight.
template <typename T>
struct AdamW {
  AdamWSettings settings;
  const float* grad_scale;
  float* values;
  float* grads;
  float* means;
  float* variances;
  T* rounded;  // Unused when T is float.

  C10_HOST_DEVICE void operator()(int64_t i) const {
    constexpr auto kMeanShare = static_cast<float>(1 - AdamWSettings::kBeta1);
    constexpr auto kVarianceShare = static_cast<float>(1 - AdamWSettings::kBeta2);
    constexpr auto kEpsilon = static_cast<float>(AdamWSettings::kEpsilon);
    const float grad = grads[i] * *grad_scale;
    const float mean = means[i] + (kMeanShare * (grad - means[i]));
    const float variance = variances[i] + (kVarianceShare * ((grad * grad) - variances[i]));
    const float deviation = (sqrtf(variance) * settings.deviation_scale) + kEpsilon;
    const float value = (values[i] * settings.shrink) - (settings.step_size * mean / deviation);
    grads[i] = 0;
    means[i] = mean;
    variances[i] = variance;
    values[i] = value;
    if constexpr (!std::is_same_v<T, float>) rounded[i] = static_cast<T>(value);
  }
};

}  // namespace modex::kernels
