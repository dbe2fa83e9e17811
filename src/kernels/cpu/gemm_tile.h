#pragma once

#include <algorithm>
#include <array>

#include "kernels/cpu/gemm_pack.h"

// The innermost loop of a product: a few rows times a few vectors of columns, summed in registers.
// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace modex::cpu {

constexpr int64_t kCacheLine = 64;
constexpr int kTileRows = 6;
/// The columns that are packed together.
constexpr int64_t kPanel = 64;
/// With their operands, the sums fill the 32 registers of AVX-512, or the 16 of the others.
template <typename S>
constexpr int kTileVectors = S::kLanes == 16 ? 4 : 2;

/// Asks for memory that will be needed next, a few lines at a time, so that it arrives while the
/// processor computes. It comes as stretches of equal length, evenly spaced.
class Prefetcher {
 public:
  Prefetcher() = default;
  Prefetcher(const void* first, int64_t stretches, int64_t bytes, int64_t stride, int64_t calls)
      : stretch_(static_cast<const char*>(first)),
        bytes_(bytes),
        stride_(stride),
        stretches_(stretches),
        per_call_(std::min(kMostPerCall, parts_of(stretches * parts_of(bytes, kStep), calls))) {}

  template <typename T>
  Prefetcher(const Operand<T>& x, int64_t calls)
      : Prefetcher(x.data, x.line_stride == 1 ? x.depth : x.lines,
                   (x.line_stride == 1 ? x.lines : x.depth) * int64_t{sizeof(T)},
                   std::max(x.line_stride, x.depth_stride) * int64_t{sizeof(T)}, calls) {}

  void operator()() {
    if (stretches_ == 0) return;
    for (int64_t left = per_call_; left > 0 && stretches_ > 0; --left) {
#pragma GCC unroll 4
      for (int64_t at = 0; at < kStep; at += kCacheLine)
        __builtin_prefetch(stretch_ + done_ + at, 0, 2);
      done_ += kStep;
      if (done_ < bytes_) continue;
      stretch_ += stride_;
      done_ = 0;
      --stretches_;
    }
  }

 private:
  static constexpr int64_t kStep = 4 * kCacheLine;
  static constexpr int64_t kMostPerCall = 12;

  const char* stretch_ = nullptr;
  int64_t done_ = 0;
  int64_t bytes_ = 0;
  int64_t stride_ = 0;
  int64_t stretches_ = 0;
  int64_t per_call_ = 0;
};

/// The words between two calls of the prefetchers.
constexpr int64_t kStretch = 32;

struct Tile {
  /// The first words of its rows. Past the last row, that one is repeated.
  std::array<const char*, kTileRows> rows;
  /// A strip of `pack_columns`.
  const float* columns;
  int64_t words;
  /// [kTileRows, kPanel]
  float* sums;
  /// Whether they hold those of an earlier part of the depth.
  bool continues;
};

template <typename S, typename T, int Rows, int Vectors>
void add_word(typename S::Floats (&sums)[Rows][Vectors], const Tile& tile, int64_t word) {
  using Words = S::Words;
  const float* columns = tile.columns + (word * kTileVectors<S> * S::kLanes);
  const auto add = [&](auto unpack, auto multiply_add) {
    Words b[Vectors];
#pragma GCC unroll 4
    for (int j = 0; j < Vectors; ++j) b[j] = unpack(S::bits(S::load(columns + (j * S::kLanes))));
#pragma GCC unroll 6
    for (int i = 0; i < Rows; ++i) {
      const Words a = unpack(S::bits(S::all(S::template read<float>(tile.rows[i] + (4 * word)))));
#pragma GCC unroll 4
      for (int j = 0; j < Vectors; ++j) multiply_add(sums[i][j], a, b[j]);
    }
  };
  const auto whole = [](Words x) { return x; };
  const auto add_floats = [](S::Floats& sum, Words a, Words b) {
    sum += S::floats(a) * S::floats(b);
  };
  if constexpr (std::is_same_v<T, float>) {
    add(whole, add_floats);
  } else if constexpr (requires { &S::add_pairs; }) {
    add(whole, [](S::Floats& sum, Words a, Words b) { S::add_pairs(sum, a, b); });
  } else {
    add([](Words x) { return x & 0xffff0000U; }, add_floats);
    asm("" ::: "memory");  // Loading the words again takes less than keeping them.
    add([](Words x) { return x << 16U; }, add_floats);
  }
}

template <typename S, typename T, int Rows, int Vectors>
void multiply_tile(const Tile tile, auto& prefetch) {
  typename S::Floats sums[Rows][Vectors];
  const auto for_each_sum = [&](auto visit) {
#pragma GCC unroll 6
    for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 4
      for (int j = 0; j < Vectors; ++j)
        visit(sums[i][j], tile.sums + (i * kPanel) + (int64_t{j} * S::kLanes));
    }
  };
  for_each_sum([&](auto& sum, float* kept) { sum = tile.continues ? S::load(kept) : S::all(0); });
  for (int64_t word = 0; word < tile.words;) {
    prefetch();
#pragma GCC unroll 2
    for (const int64_t end = std::min(tile.words, word + kStretch); word < end; ++word)
      add_word<S, T>(sums, tile, word);
  }
  for_each_sum([](auto& sum, float* kept) { S::store(kept, sum); });
}

}  // namespace modex::cpu
// NOLINTEND(modernize-avoid-c-arrays)
