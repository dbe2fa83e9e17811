#pragma once

#include <cmath>

#include "kernels/warp.h"

// What follows a library's matrix product.
namespace modex::kernels {

/// Consecutive rows that belong to different maps, whose parameters lie `stride` floats apart.
struct RowGroups {
  const int32_t* ends = nullptr;  // Null for one group.
  int64_t count = 1;
  int64_t stride = 0;

  C10_HOST_DEVICE int64_t group_of(int64_t row) const {
    int64_t low = 0;
    for (int64_t high = count - 1; low < high;) {
      const int64_t middle = (low + high) / 2;
      if (row < ends[middle]) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }
};

/// The exact GELU, x Φ(x).
struct Gelu {
  static constexpr float kRootOfHalf = 0.70710678F;
  static constexpr float kDensityAtZero = 0.39894228F;

  float x;
  float below;

  C10_HOST_DEVICE explicit Gelu(float at) : x(at), below(0.5F * (1 + erff(at * kRootOfHalf))) {}
  C10_HOST_DEVICE float value() const { return x * below; }
  C10_HOST_DEVICE float slope() const { return below + (x * kDensityAtZero * expf(-0.5F * x * x)); }
};

/// out = x + bias, then its GELU or its sum with what `out` holds. A warp per row.
template <typename T>
struct Epilogue {
  RowGroups groups;
  int64_t width;
  const T* x;
  const float* bias;  // May be null.
  bool accumulate;
  bool gelu;
  T* out;
  T* slopes;  // May be null.

  template <typename Warp>
  C10_HOST_DEVICE void operator()(int64_t row, Warp warp) const {
    const int64_t first_bias = groups.group_of(row) * groups.stride;
    warp.for_each(width, [&](int64_t i) {
      const int64_t at = (row * width) + i;
      const float sum = get(x + at) + (bias != nullptr ? bias[first_bias + i] : 0);
      if (!gelu) return put(out + at, accumulate ? sum + get(out + at) : sum);
      const Gelu activation(sum);
      put(out + at, activation.value());
      if (slopes != nullptr) put(slopes + at, activation.slope());
    });
  }
};

/// Adds each group's rows to its sums, in fp32. An item per chunk of rows and column.
template <typename T>
struct ColumnSums {
  static constexpr bool kAtomic = true;
  static constexpr int64_t kChunk = 64;

  RowGroups groups;
  int64_t rows;
  int64_t width;
  const T* x;
  float* sums;

  int64_t items() const { return (rows + kChunk - 1) / kChunk * width; }

  C10_HOST_DEVICE void operator()(int64_t item) const {
    const int64_t column = item % width;
    int64_t row = item / width * kChunk;
    const int64_t last = row + kChunk < rows ? row + kChunk : rows;
    while (row < last) {
      const int64_t group = groups.group_of(row);
      const int64_t end =
          group + 1 < groups.count && groups.ends[group] < last ? groups.ends[group] : last;
      float sum = 0;
      for (; row < end; ++row) sum += get(x + (row * width) + column);
      add_atomically(sums + (group * groups.stride) + column, sum);
    }
  }
};

/// Adds a grouped product's blocks to the groups' gradients. An item per number.
template <typename T>
struct AddBlocks {
  RowGroups groups;
  int64_t size;  // Of a block.
  const T* blocks;
  float* sums;

  C10_HOST_DEVICE void operator()(int64_t item) const {
    const int64_t group = item / size;
    // The product may leave an empty group's block unwritten.
    if (groups.ends[group] == (group > 0 ? groups.ends[group - 1] : 0)) return;
    sums[(group * groups.stride) + item - (group * size)] += get(blocks + item);
  }
};

template <typename T>
using GroupedWeightGrads = Both<AddBlocks<T>, ColumnSums<T>>;

}  // namespace modex::kernels
