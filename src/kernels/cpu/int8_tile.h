#pragma once

#include "kernels/cpu/gemm_tile.h"
#include "kernels/cpu/int8_gemm.h"
#include "kernels/cpu/isa.h"

// The innermost loop of an integer product. Its sums are exact with every instruction set.
// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace modex::cpu {

/// Sums of neighbours, in lanes of twice their width. The bytes of `a` are unsigned.
template <int N>
struct Widening;

template <>
struct Widening<4> : Vectors<4> {
  static void multiply(Pairs& sums, const Words& a, const Words& b) {
    const auto even = [](Words x) { return reinterpret_cast<Pairs>(x & 0x00ff00ffU); };
    const auto signed_odd = [](Words x) { return reinterpret_cast<Pairs>(x) >> 8; };
    sums = (even(a) * signed_odd(b << 8U)) + (even(a >> 8U) * signed_odd(b));
  }
  static void multiply_add(Pairs& sums, const Words& a, const Words& b) {
    Pairs products;
    multiply(products, a, b);
    sums += products;
  }
  static void widen(Words& sums, const Pairs& x) {
    const auto high = [](Words pairs) { return reinterpret_cast<Integers>(pairs) >> 16; };
    const auto words = reinterpret_cast<Words>(x);
    sums = reinterpret_cast<Words>(high(words) + high(words << 16U));
  }
};

#if defined(__x86_64__)
// Volatile, or GCC reorders them and runs out of registers.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define MODEX_WIDENING(N, TARGET)                                                               \
  template <>                                                                                   \
  struct Widening<N> : Vectors<N> {                                                             \
    static constexpr Pairs kOnes = Pairs{} + 1;                                                 \
    [[gnu::target(TARGET)]] static void multiply(Pairs& sums, const Words& a, const Words& b) { \
      asm volatile("vpmaddubsw %2, %1, %0" : "=v"(sums) : "v"(a), "v"(b));                      \
    }                                                                                           \
    [[gnu::target(TARGET)]] static void multiply_add(Pairs& sums, const Words& a,               \
                                                     const Words& b) {                          \
      Pairs products;                                                                           \
      asm volatile("vpmaddubsw %3, %2, %1; vpaddw %1, %0, %0"                                   \
                   : "+v"(sums), "=&v"(products)                                                \
                   : "v"(a), "v"(b));                                                           \
    }                                                                                           \
    [[gnu::target(TARGET)]] static void widen(Words& sums, const Pairs& x) {                    \
      asm volatile("vpmaddwd %2, %1, %0" : "=v"(sums) : "v"(x), "m"(kOnes));                    \
    }                                                                                           \
  }
MODEX_WIDENING(8, MODEX_AVX2);
MODEX_WIDENING(16, MODEX_AVX512);
// NOLINTEND(bugprone-macro-parentheses)

struct SimdWithVnni : Simd<16> {
  /// Each lane of `sums` gains the dot product of four unsigned bytes and four signed ones.
  [[gnu::target(MODEX_AVX512)]] static void add_quads(Words& sums, const Words& a, const Words& b) {
    asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
  }
};
#endif

/// As `vectorized`, with `SimdWithVnni` where the processor has it.
template <typename Kernel>
void vectorized_with_vnni(const Kernel& kernel) {
#if defined(__x86_64__)
  if (isa() >= Isa::kAvx512Vnni) return with_avx512([&](auto /*simd*/) { kernel(SimdWithVnni{}); });
#endif
  vectorized(kernel);
}

struct Int8Tile {
  const uint8_t* rows;
  int64_t row_bytes;
  /// Its first column's word in the panel's first line.
  const int8_t* columns;
  int64_t words;
  /// In the panel that comes next: what to fetch of each line.
  const int8_t* ahead;
  /// [kTileRows, kPanel]
  uint32_t* sums;
};

/// Calls `step(sum, a, b)` with one word of each row and each vector of columns.
template <typename S, typename Sum, int Rows, int Vectors>
void for_each_product(Sum (&sums)[Rows][Vectors], const Int8Tile& tile, int64_t word, auto step) {
  using Words = S::Words;
  const int64_t line = word * Int8Panel::kLine;
  __builtin_prefetch(tile.ahead + line, 0, 2);
  if (S::kLanes == 16) __builtin_prefetch(tile.ahead + line + kCacheLine, 0, 2);
  Words b[Vectors];
#pragma GCC unroll 4
  for (int j = 0; j < Vectors; ++j)
    b[j] = S::template read<Words>(tile.columns + Int8Panel::kWeights + line + (j * sizeof(Words)));
#pragma GCC unroll 6
  for (int i = 0; i < Rows; ++i) {
    const uint8_t* quad = tile.rows + (i * tile.row_bytes) + (4 * word);
    const Words a = S::bits(S::all(S::template read<float>(quad)));
#pragma GCC unroll 4
    for (int j = 0; j < Vectors; ++j) step(sums[i][j], a, b[j]);
  }
}

/// Calls `step(sum, its place in memory)`. One by one, or GCC keeps the sums in memory.
template <typename S, typename Sum, int Rows, int Vectors>
void for_each_sum(Sum (&sums)[Rows][Vectors], const Int8Tile& tile, auto step) {
#pragma GCC unroll 24
  for (int64_t i = 0; i < int64_t{Rows} * Vectors; ++i) {
    step(sums[i / Vectors][i % Vectors],
         tile.sums + (i / Vectors * kPanel) + (i % Vectors * S::kLanes));
  }
}

template <typename S, int Rows>
  requires requires { &S::add_quads; }
void multiply_int8_tile(const Int8Tile tile) {
  using Words = S::Words;
  Words sums[Rows][kTileVectors<S>];
  for_each_sum<S>(sums, tile, [](Words& sum, uint32_t* /*place*/) { sum = Words{}; });
  for (int64_t word = 0; word < tile.words; ++word) {
    for_each_product<S>(sums, tile, word,
                        [](Words& sum, Words a, Words b) { S::add_quads(sum, a, b); });
  }
  for_each_sum<S>(sums, tile, [](Words sum, uint32_t* place) { S::write(place, sum); });
}

/// Without VNNI, widening to 32 bits costs as much as multiplying, so it waits for a run's end.
template <typename S, int Rows>
void multiply_int8_tile(const Int8Tile tile) {
  using Words = S::Words;
  using Pairs = S::Pairs;
  using Wider = Widening<S::kLanes>;
  Pairs sums[Rows][kTileVectors<S>];
  for_each_sum<S>(sums, tile, [](Pairs& /*sum*/, uint32_t* place) { S::write(place, Words{}); });
  for (int64_t run = 0; run < tile.words; run += Int8Panel::kRun) {
    for_each_product<S>(sums, tile, run,
                        [](Pairs& sum, Words a, Words b) { Wider::multiply(sum, a, b); });
#pragma GCC unroll 4
    for (int64_t word = 1; word < Int8Panel::kRun; ++word) {
      for_each_product<S>(sums, tile, run + word,
                          [](Pairs& sum, Words a, Words b) { Wider::multiply_add(sum, a, b); });
    }
    for_each_sum<S>(sums, tile, [](Pairs sum, uint32_t* place) {
      Words wide;
      Wider::widen(wide, sum);
      S::write(place, wide + S::template read<Words>(place));
    });
  }
}

}  // namespace modex::cpu
// NOLINTEND(modernize-avoid-c-arrays)
