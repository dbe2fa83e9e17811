#pragma once

#include <c10/util/BFloat16.h>

#include <cstdint>
#include <cstring>
#include <numbers>
#include <type_traits>
#include <utility>

// Vectors pass by value only between functions that are compiled into one.
#pragma GCC diagnostic ignored "-Wpsabi"

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array would drop a vector type's attributes.
namespace modex::cpu {

// NOLINTBEGIN(modernize-use-using): GCC drops the attribute from an alias.
template <int N>
struct Vectors {
  typedef float Floats __attribute__((vector_size(4 * N)));
  typedef uint32_t Words __attribute__((vector_size(4 * N)));
  typedef uint16_t Halves __attribute__((vector_size(2 * N)));
  typedef uint8_t Bytes __attribute__((vector_size(N)));
  typedef int32_t Integers __attribute__((vector_size(4 * N)));
  typedef int16_t Pairs __attribute__((vector_size(4 * N)));
};
// NOLINTEND(modernize-use-using)

/// The operations that GCC takes apart lane by lane, unless their own function names the
/// instruction set.
template <int N>
struct Native;

// NOLINTBEGIN(bugprone-macro-parentheses, misc-redundant-expression)
#define MODEX_NATIVE(N, TARGET)                                                      \
  template <>                                                                        \
  struct Native<N> : Vectors<N> {                                                    \
    TARGET static void fill(Floats& to, float x) { to = x - Floats{}; }              \
    TARGET static void raise(Floats& x, const Floats& to) { x = to > x ? to : x; }   \
    TARGET static void lower(Floats& x, const Floats& to) { x = to < x ? to : x; }   \
    TARGET static void keep_nan(Words& bits, const Floats& x) {                      \
      bits = x == x ? bits : Words{} + 0x7fc0U;                                      \
    }                                                                                \
    TARGET static void keep_if_at_least(Floats& x, const Words& a, uint32_t least) { \
      x = a >= least ? x : Floats{};                                                 \
    }                                                                                \
  }
MODEX_NATIVE(4, );
#if defined(__x86_64__)
#define MODEX_AVX2 "avx2,fma,bmi2"
#define MODEX_AVX512 MODEX_AVX2 ",avx512f,avx512bw,avx512dq,avx512vl"
MODEX_NATIVE(8, [[gnu::target(MODEX_AVX2)]]);
MODEX_NATIVE(16, [[gnu::target(MODEX_AVX512)]]);
#endif
// NOLINTEND(bugprone-macro-parentheses, misc-redundant-expression)

/// Arithmetic on N numbers at once, in the compiler's portable vectors. `cpu::vectorized` gives a
/// kernel the N of its processor.
template <int N>
struct Simd : Native<N> {
  static constexpr int kLanes = N;
  using Floats = Vectors<N>::Floats;
  using Words = Vectors<N>::Words;
  using Halves = Vectors<N>::Halves;

  static Floats floats(Words bits) { return reinterpret_cast<Floats>(bits); }
  static Words bits(Floats x) { return reinterpret_cast<Words>(x); }
  static Floats all(float x) {
    Floats lanes;
    Native<N>::fill(lanes, x);
    return lanes;
  }
  static Words lane_numbers() {
    return []<uint32_t... I>(std::integer_sequence<uint32_t, I...>) {
      return Words{I...};
    }(std::make_integer_sequence<uint32_t, N>{});
  }

  /// Up to `bytes` bytes from any address, and then zeros.
  template <typename Vector>
  static Vector read(const void* from, int64_t bytes = sizeof(Vector)) {
    Vector whole;
    if (bytes >= int64_t{sizeof(Vector)}) [[likely]] {
      std::memcpy(&whole, from, sizeof(Vector));
      return whole;
    }
    Vector part = {};
    if (bytes > 0) std::memcpy(&part, from, bytes);
    return part;
  }

  template <typename Vector>
  static void write(void* to, Vector x, int64_t bytes = sizeof(Vector)) {
    if (bytes >= int64_t{sizeof(Vector)}) [[likely]] {
      std::memcpy(to, &x, sizeof(Vector));
    } else if (bytes > 0) {
      const Vector part = x;
      std::memcpy(to, &part, bytes);
    }
  }

  /// The bits of bf16 numbers, each in the low half of its lane.
  static Words widen(const c10::BFloat16* from, int64_t count) {
    return __builtin_convertvector(read<Halves>(from, 2 * count), Words);
  }

  // The first `count` lanes, or all if that is more.
  static Floats load(const float* from, int64_t count = N) { return read<Floats>(from, 4 * count); }
  static Floats load(const c10::BFloat16* from, int64_t count = N) {
    return floats(widen(from, count) << 16U);
  }
  static void store(float* to, Floats x, int64_t count = N) { write(to, x, 4 * count); }
  static void store(c10::BFloat16* to, Floats x, int64_t count = N) {
    Words rounded = (bits(x) + 0x7fffU + ((bits(x) >> 16U) & 1U)) >> 16U;
    Native<N>::keep_nan(rounded, x);
    write(to, __builtin_convertvector(rounded, Halves), 2 * count);
  }

  // Both keep a NaN in `a`.
  static Floats max(Floats a, Floats b) {
    Native<N>::raise(a, b);
    return a;
  }
  static Floats min(Floats a, Floats b) {
    Native<N>::lower(a, b);
    return a;
  }

  /// Every lane gets `combine` of them all.
  template <int Distance = N / 2>
  static Floats reduce(Floats x, auto combine) {
    x = combine(x, shuffle(x, x, [](int lane) { return lane ^ Distance; }));
    if constexpr (Distance > 1) return reduce<Distance / 2>(x, combine);
    return x;
  }
  static Floats total(Floats x) {
    return reduce(x, [](Floats a, Floats b) { return a + b; });
  }

  /// 2 to the power of x, for x up to 0. Below -126 it stays that of -126.
  static Floats power_of_two(Floats x) {
    constexpr float kRounder = 0x1.8p23F;  // Adding it leaves the nearest integer in the low bits.
    x = max(x, all(-126));
    const Floats shifted = x + kRounder;
    const Floats r = x - (shifted - kRounder);
    // Cephes' polynomial, which is within 2e-7 from -1/2 to 1/2.
    Floats series = all(1.535336188319500e-4F);
    for (const float next : {1.339887440266574e-3F, 9.618437357674640e-3F, 5.550332471162809e-2F,
                             2.402264791363012e-1F, std::numbers::ln2_v<float>, 1.0F})
      series = (series * r) + next;
    return series * floats((bits(shifted) + 127U) << 23U);
  }

  /// Swaps a square's rows and columns, in ever smaller blocks.
  template <int Block = N / 2>
  static void transpose(Floats (&rows)[N]) {
#pragma GCC unroll 16
    for (int row = 0; row < N; ++row) {
      if ((row & Block) != 0) continue;
      const Floats upper = rows[row];
      const Floats lower = rows[row + Block];
      rows[row] = shuffle(upper, lower, [](int i) { return (i & Block) != 0 ? N + i - Block : i; });
      rows[row + Block] =
          shuffle(upper, lower, [](int i) { return (i & Block) != 0 ? N + i : i + Block; });
    }
    if constexpr (Block > 1) transpose<Block / 2>(rows);
  }

 private:
  /// Lane i is lane `Pick{}(i)` of a and b end to end.
  template <typename Pick>
  static Floats shuffle(Floats a, Floats b, Pick /*pick*/) {
    return [&]<int... I>(std::integer_sequence<int, I...>) {
      return __builtin_shufflevector(a, b, Pick{}(I)...);
    }(std::make_integer_sequence<int, N>{});
  }
};

}  // namespace modex::cpu
// NOLINTEND(modernize-avoid-c-arrays)
