#pragma once

#include <cstdint>
#include <span>

#include "kernels/cpu/gemm_pack.h"
#include "kernels/cpu/product.h"

namespace modex::cpu {

/// How 64 outputs' weights lie in memory: in lines of one 32-bit word for each output. The first
/// line has their scales, the second their scaled totals, and each other line four inputs' weights.
struct Int8Panel {
  static constexpr int64_t kColumns = 64;
  static constexpr int64_t kPerWord = 4;
  static constexpr int64_t kLine = kColumns * kPerWord;
  /// In each run of this many words, the first two weights of the words are one group and the last
  /// two another. A group's positive weights total at most `kMostInGroup`, and so do its negative
  /// ones, so that its products with any bytes can be summed in 16 bits.
  static constexpr int64_t kRun = 4;
  static constexpr int64_t kMostInGroup = 128;
  // Offsets in bytes.
  static constexpr int64_t kScales = 0;
  static constexpr int64_t kTotals = kLine;
  static constexpr int64_t kWeights = 2 * kLine;

  static int64_t count(int64_t outputs) { return parts_of(outputs, kColumns); }
  static int64_t words(int64_t inputs) { return round_up(parts_of(inputs, kPerWord), kRun); }
  static int64_t bytes(int64_t inputs) { return kWeights + (words(inputs) * kLine); }
};

struct Int8Product {
  /// Its left side lies in rows, and of its right side only the number of lines is used.
  Product<float> floats;
  const int8_t* panels = nullptr;
};

/// Runs independent products, on all of libtorch's threads. Each row of a left side is rounded to
/// 8 bits over its own range, so that its result never depends on the other rows.
void int8_gemm(std::span<const Int8Product> products);

}  // namespace modex::cpu
