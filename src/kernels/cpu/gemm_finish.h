#pragma once

#include <numbers>

#include "kernels/cpu/product.h"
#include "kernels/cpu/simd.h"

// What happens to a product's sums on their way to memory, while they are in the nearest cache.
namespace modex::cpu {

/// x Φ(x) and its slope, which share one exponential. Φ is formula 26.2.17 of Abramowitz and
/// Stegun, which is within 7.5e-8.
template <typename S>
S::Floats gelu(typename S::Floats x, typename S::Floats& slope) {
  constexpr float kDensityAtZero = std::numbers::inv_sqrtpi_v<float> / std::numbers::sqrt2_v<float>;
  constexpr float kFarthest = 12;  // Past this the density is nothing.
  const auto sign = S::bits(x) & 0x80000000U;
  const auto size = S::floats(S::bits(x) ^ sign);
  const auto distance = S::min(size, S::all(kFarthest));
  const auto density =
      kDensityAtZero * S::power_of_two(-0.5F * std::numbers::log2e_v<float> * distance * distance);
  const auto t = 1 / (1 + (0.2316419F * distance));
  const auto tail =
      density * t *
      (0.319381530F +
       (t * (-0.356563782F + (t * (1.781477937F + (t * (-1.821255978F + (t * 1.330274429F))))))));
  const auto below = 0.5F + S::floats(S::bits(0.5F - tail) ^ sign);
  slope = below + (S::floats(S::bits(distance) | sign) * density);
  return x * below;
}

/// A block of the result, and its sums.
struct Block {
  int64_t row;
  int64_t rows;
  int64_t column;
  int64_t columns;
  const float* sums;
  int64_t stride;
};

template <typename S, typename T>
void finish_block(const Product<T>& product, const Block block) {
  const Product<T> p = product;  // No store can change a copy.
  const auto for_each = [&](auto finish) {
    for (int64_t row = 0; row < block.rows; ++row) {
      const auto one = [&](int64_t column, int64_t count) {
        auto x = S::load(block.sums + (row * block.stride) + column);
        if (p.bias != nullptr) x += S::load(p.bias + block.column + column, count);
        finish(x, ((block.row + row) * p.stride) + block.column + column, count);
      };
      int64_t column = 0;
      for (; column + S::kLanes <= block.columns; column += S::kLanes) one(column, S::kLanes);
      if (column < block.columns) one(column, block.columns - column);
    }
  };
  const auto add_to = [&](auto* out) {
    for_each(
        [=](auto x, int64_t at, int64_t n) { S::store(out + at, x + S::load(out + at, n), n); });
  };
  if (p.sums != nullptr) {
    add_to(p.sums);
  } else if (p.accumulate) {
    add_to(p.out);
  } else if (p.gelu) {
    for_each([&](auto x, int64_t at, int64_t n) {
      typename S::Floats slope;
      S::store(p.out + at, gelu<S>(x, slope), n);
      if (p.slopes != nullptr) S::store(p.slopes + at, slope, n);
    });
  } else if (p.factors != nullptr) {
    for_each([&](auto x, int64_t at, int64_t n) {
      S::store(p.out + at, x * S::load(p.factors + at, n), n);
    });
  } else {
    for_each([&](auto x, int64_t at, int64_t n) { S::store(p.out + at, x, n); });
  }
}

}  // namespace modex::cpu
