#pragma once

#include <cmath>

#include "kernels/warp.h"

// How attention learns where its tokens are, in encoders that do not only add that to the input.
namespace modex::kernels {

/// T5's bias on a score, by how far the key lies after the query.
struct RelativeBias {
  static constexpr int32_t kBuckets = 32;

  const float* table = nullptr;  // [kBuckets, heads], or null for no bias.

  /// Each direction has 8 buckets of one distance, and then two for each doubling up to 128.
  C10_HOST_DEVICE static int32_t bucket(int32_t distance) {
    constexpr int64_t kExact = kBuckets / 4;
    const int64_t size = distance < 0 ? -distance : distance;
    auto found = static_cast<int32_t>(size < kExact ? size : kExact);
    for (int64_t square = 2 * kExact * kExact; square <= size * size && found < 2 * kExact - 1;
         square *= 2)
      ++found;
    return distance > 0 ? found + (kBuckets / 2) : found;
  }

  C10_HOST_DEVICE float at(int64_t distance, int64_t head, int64_t heads) const {
    return table[(bucket(static_cast<int32_t>(distance)) * heads) + head];
  }
};

/// Rotary position embedding of the queries and keys in [tokens, 3 * width], in place. A warp per
/// token, with `size` floats of scratch.
template <typename T>
struct Rotary {
  int64_t heads;
  int64_t size;  // Of one head. It is even.
  float theta;
  float direction;  // 1, or -1 for gradients.
  const int64_t* positions;
  T* qkv;

  template <typename Warp>
  C10_HOST_DEVICE void operator()(int64_t token, Warp warp) const {
    const int64_t half = size / 2;
    float* cosines = warp.scratch;
    float* sines = warp.scratch + half;
    warp.for_each(half, [&](int64_t i) {
      const float frequency = 1 / powf(theta, static_cast<float>(i) / static_cast<float>(half));
      const float angle = frequency * static_cast<float>(positions[token]);
      cosines[i] = cosf(angle);
      sines[i] = direction * sinf(angle);
    });
    for (int64_t head = 0; head < 2 * heads; ++head) {
      T* x = qkv + (((token * 3 * heads) + head) * size);
      warp.for_each(half, [&](int64_t i) {
        const float first = get(x + i);
        const float second = get(x + half + i);
        put(x + i, (first * cosines[i]) - (second * sines[i]));
        put(x + half + i, (second * cosines[i]) + (first * sines[i]));
      });
    }
  }
};

}  // namespace modex::kernels
