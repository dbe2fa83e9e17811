#pragma once

#include <cstdint>

namespace modex::cpu {

/// The rows of a product's left side, or the columns of its right side: lines of numbers that run
/// along the depth. One of the two strides is 1.
template <typename T>
struct Operand {
  const T* data = nullptr;
  int64_t lines = 0;
  int64_t depth = 0;
  int64_t line_stride = 0;
  int64_t depth_stride = 0;

  const T* at(int64_t line, int64_t deep) const {
    return data + (line * line_stride) + (deep * depth_stride);
  }
  Operand block(int64_t line, int64_t most_lines, int64_t deep, int64_t most_depth) const {
    return {at(line, deep), most_lines < lines - line ? most_lines : lines - line,
            most_depth < depth - deep ? most_depth : depth - deep, line_stride, depth_stride};
  }
};

/// A matrix product in fp32 or bf16, with the options of `GemmOptions`.
template <typename T>
struct Product {
  Operand<T> a;
  Operand<T> b;
  /// Either `out` is written, or `sums` is added to, or both are the same and of type T.
  T* out = nullptr;
  float* sums = nullptr;
  bool accumulate = false;
  /// Of the result's rows, and of those of `slopes` and `factors`.
  int64_t stride = 0;
  const float* bias = nullptr;
  bool gelu = false;
  T* slopes = nullptr;
  const T* factors = nullptr;
  float* row_sums = nullptr;
};

}  // namespace modex::cpu
