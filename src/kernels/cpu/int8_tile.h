#pragma once

#include "kernels/cpu/gemm_tile.h"
#include "kernels/cpu/int8_gemm.h"
#include "kernels/cpu/isa.h"

// The innermost loop of an integer product. Its sums are exact with every instruction set.
// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace modex::cpu {

// Each lane of `sums` gains the dot product of two pairs of 16-bit integers.
inline void add_integer_pairs(Vectors<4>::Words& sums, const Vectors<4>::Words& a,
                              const Vectors<4>::Words& b) {
  const auto high = [](Vectors<4>::Words x) {
    return reinterpret_cast<Vectors<4>::Integers>(x) >> 16;
  };
  sums +=
      reinterpret_cast<Vectors<4>::Words>((high(a) * high(b)) + (high(a << 16U) * high(b << 16U)));
}

#if defined(__x86_64__)
[[gnu::target(MODEX_AVX2)]] inline void add_integer_pairs(Vectors<8>::Words& sums,
                                                          const Vectors<8>::Words& a,
                                                          const Vectors<8>::Words& b) {
  Vectors<8>::Words products;
  asm("vpmaddwd %3, %2, %1; vpaddd %1, %0, %0" : "+x"(sums), "=&x"(products) : "x"(a), "x"(b));
}

[[gnu::target(MODEX_AVX512)]] inline void add_integer_pairs(Vectors<16>::Words& sums,
                                                            const Vectors<16>::Words& a,
                                                            const Vectors<16>::Words& b) {
  Vectors<16>::Words products;
  asm("vpmaddwd %3, %2, %1; vpaddd %1, %0, %0" : "+v"(sums), "=&v"(products) : "v"(a), "v"(b));
}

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
  /// Of the panel that comes next, half of each line.
  const int8_t* ahead;
  /// [kTileRows, kPanel]
  uint32_t* sums;
};

template <typename S, int Rows, int Vectors>
void add_quads(typename S::Words (&sums)[Rows][Vectors], const Int8Tile& tile, int64_t word) {
  using Words = S::Words;
  using Pairs = S::Pairs;
  const int8_t* columns = tile.columns + Int8Panel::kWeights + (word * Int8Panel::kLine);
  const auto add = [&](auto unpack_row, auto unpack_columns, auto multiply_add) {
    Words b[Vectors];
#pragma GCC unroll 4
    for (int j = 0; j < Vectors; ++j)
      b[j] = unpack_columns(S::template read<Words>(columns + (j * sizeof(Words))));
#pragma GCC unroll 6
    for (int i = 0; i < Rows; ++i) {
      const uint8_t* quad = tile.rows + (i * tile.row_bytes) + (4 * word);
      const Words a = unpack_row(S::bits(S::all(S::template read<float>(quad))));
#pragma GCC unroll 4
      for (int j = 0; j < Vectors; ++j) multiply_add(sums[i][j], a, b[j]);
    }
  };
  if constexpr (requires { &S::add_quads; }) {
    const auto whole = [](Words x) { return x; };
    add(whole, whole, [](Words& sum, Words a, Words b) { S::add_quads(sum, a, b); });
  } else {
    // The instruction that multiplies bytes would saturate, so they are widened: even, then odd.
    const auto pairs = [](Words& sum, Words a, Words b) { add_integer_pairs(sum, a, b); };
    const auto odd = [](Words x) {
      return reinterpret_cast<Words>(reinterpret_cast<Pairs>(x) >> 8);
    };
    add([](Words x) { return x & 0x00ff00ffU; }, [&](Words x) { return odd(x << 8U); }, pairs);
    asm("" ::: "memory");  // Loading the words again takes less than keeping them.
    add([](Words x) { return (x >> 8U) & 0x00ff00ffU; }, odd, pairs);
  }
}

template <typename S, int Rows>
void multiply_int8_tile(const Int8Tile tile) {
  constexpr int kVectors = kTileVectors<S>;
  typename S::Words sums[Rows][kVectors];
  // One by one, or GCC keeps them in memory.
#pragma GCC unroll 24
  for (int i = 0; i < Rows * kVectors; ++i) sums[i / kVectors][i % kVectors] = typename S::Words{};
  for (int64_t word = 0; word < tile.words; ++word) {
    __builtin_prefetch(tile.ahead + (word * Int8Panel::kLine), 0, 2);
    __builtin_prefetch(tile.ahead + (word * Int8Panel::kLine) + kCacheLine, 0, 2);
    add_quads<S>(sums, tile, word);
  }
#pragma GCC unroll 24
  for (int64_t i = 0; i < int64_t{Rows} * kVectors; ++i) {
    S::write(tile.sums + (i / kVectors * kPanel) + (i % kVectors * S::kLanes),
             sums[i / kVectors][i % kVectors]);
  }
}

}  // namespace modex::cpu
// NOLINTEND(modernize-avoid-c-arrays)
