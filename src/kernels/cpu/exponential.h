#pragma once

#include <bit>
#include <cstdint>
#include <numbers>

namespace modex {

/// 2 to the power of x, for x from -126 to 0. Unlike the library's, a compiler can vectorize it.
inline float power_of_two(float x) {
  constexpr float kRounder = 0x1.8p23F;  // Adding it leaves the nearest integer in the low bits.
  const float shifted = x + kRounder;
  const float r = (x - (shifted - kRounder)) * std::numbers::ln2_v<float>;
  float series = 1;
#pragma GCC unroll 7
  for (int term = 7; term > 0; --term)
    series = 1 + (r * (1.0F / static_cast<float>(term)) * series);
  return std::bit_cast<float>(std::bit_cast<uint32_t>(series) +
                              (std::bit_cast<uint32_t>(shifted) << 23U));
}

}  // namespace modex
