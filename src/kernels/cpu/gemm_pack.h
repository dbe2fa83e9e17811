#pragma once

#include <algorithm>

#include "kernels/cpu/product.h"
#include "kernels/cpu/simd.h"

// Lays operands out for the tiles of a product. The unit is a word: one float, or two bf16 numbers
// that follow each other along the depth, as the processor's instruction multiplies them.
// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace modex::cpu {

template <typename T>
constexpr int64_t kPerWord = std::is_same_v<T, float> ? 1 : 2;

constexpr int64_t parts_of(int64_t whole, int64_t part) { return (whole + part - 1) / part; }
constexpr int64_t round_up(int64_t size, int64_t step) { return parts_of(size, step) * step; }

template <typename T>
int64_t words_in(const Operand<T>& x) {
  return parts_of(x.depth, kPerWord<T>);
}

/// Word `word` of the lines from `line` on, where those lie side by side in memory.
template <typename S, typename T>
S::Floats words_across(const Operand<T>& x, int64_t line, int64_t word) {
  const int64_t deep = word * kPerWord<T>;
  const auto count = [&](int64_t at) { return at < x.depth ? x.lines - line : 0; };
  if constexpr (std::is_same_v<T, float>) {
    return S::load(x.at(line, deep), count(deep));
  } else {
    return S::floats(S::widen(x.at(line, deep), count(deep)) |
                     (S::widen(x.at(line, deep + 1), count(deep + 1)) << 16U));
  }
}

/// The words from `word` on of a line that is contiguous.
template <typename S, typename T>
S::Floats words_along(const Operand<T>& x, int64_t line, int64_t word) {
  const int64_t deep = word * kPerWord<T>;
  return S::template read<typename S::Floats>(
      x.at(line, deep), line < x.lines ? (x.depth - deep) * int64_t{sizeof(T)} : 0);
}

/// Calls `use` with a square of `x`, cut to size unless it is whole. The whole ones, which are
/// most, are then compiled without checks.
template <typename S, typename T>
void with_square(const Operand<T>& x, int64_t line, int64_t word, auto use) {
  constexpr int64_t kDepth = S::kLanes * kPerWord<T>;
  const Operand<T> square = x.block(line, S::kLanes, word * kPerWord<T>, kDepth);
  if (square.lines < S::kLanes || square.depth < kDepth) return use(square);
  use(Operand<T>{square.data, S::kLanes, kDepth, x.line_stride, x.depth_stride});
}

/// The right side as strips of `Width` lines, each [padded words, Width], padded with zeros.
template <typename S, int Width, typename T>
void pack_columns(const Operand<T> x, float* to) {
  const int64_t words = round_up(words_in(x), S::kLanes);
  const auto pack = [&](int64_t line, int64_t word, auto read) {
    float* first = to + (line / Width * Width * words) + (word * Width) + (line % Width);
    with_square<S>(x, line, word, [&](const Operand<T>& square) {
      typename S::Floats vectors[S::kLanes];
      read(square, vectors);
#pragma GCC unroll 16
      for (int64_t i = 0; i < S::kLanes; ++i) S::store(first + (i * Width), vectors[i]);
    });
  };
  const int64_t lines = round_up(x.lines, 2 * S::kLanes);
  // Each order reads memory as it lies.
  if (x.line_stride == 1) {
    for (int64_t word = 0; word < words; word += S::kLanes) {
      for (int64_t line = 0; line < lines; line += S::kLanes) {
        pack(line, word, [](const Operand<T>& square, auto& vectors) {
#pragma GCC unroll 16
          for (int i = 0; i < S::kLanes; ++i) vectors[i] = words_across<S>(square, 0, i);
        });
      }
    }
    return;
  }
  for (int64_t line = 0; line < lines; line += S::kLanes) {
    for (int64_t word = 0; word < words; word += S::kLanes) {
      pack(line, word, [](const Operand<T>& square, auto& vectors) {
#pragma GCC unroll 16
        for (int i = 0; i < S::kLanes; ++i) vectors[i] = words_along<S>(square, i, 0);
        S::transpose(vectors);
      });
    }
  }
}

/// The left side as [padded lines, stride] words. Each line's sum is added to `sums`, if given,
/// which is only done for lines that lie side by side.
template <typename S, typename T>
void pack_rows(const Operand<T> x, float* to, int64_t stride, float* sums) {
  if (x.line_stride != 1) {
    for (int64_t line = 0; line < x.lines; ++line) {
      for (int64_t word = 0; word < words_in(x); word += S::kLanes)
        S::store(to + (line * stride) + word, words_along<S>(x, line, word));
    }
    return;
  }
  for (int64_t word = 0; word < words_in(x); word += S::kLanes) {
    for (int64_t line = 0; line < x.lines; line += S::kLanes) {
      with_square<S>(x, line, word, [&](const Operand<T>& square) {
        typename S::Floats vectors[S::kLanes];
        typename S::Floats sum = {};
#pragma GCC unroll 16
        for (int i = 0; i < S::kLanes; ++i) {
          vectors[i] = words_across<S>(square, 0, i);

          const typename S::Words pairs = S::bits(vectors[i]);
          sum += kPerWord<T> == 1 ? vectors[i]
                                  : S::floats(pairs << 16U) + S::floats(pairs & 0xffff0000U);
        }
        if (sums != nullptr)
          S::store(sums + line, S::load(sums + line, square.lines) + sum, square.lines);
        S::transpose(vectors);
#pragma GCC unroll 16
        for (int i = 0; i < S::kLanes; ++i) S::store(to + ((line + i) * stride) + word, vectors[i]);
      });
    }
  }
}

}  // namespace modex::cpu
// NOLINTEND(modernize-avoid-c-arrays)
