#pragma once

#include <cmath>

#include "kernels/dropout_mask.h"
#include "kernels/pack.h"
#include "kernels/positions.h"

// Attention within packed sequences of any lengths. Tiled kernels work on blocks of 64 or 128
// tokens, and an utterance has about ten. So a warp takes one head of one sequence, whose few
// kilobytes stay in the nearest cache, through all its stages.
namespace modex::kernels {

template <typename T, int N>
struct Attention {
  DropoutMask mask;
  int64_t heads;
  int64_t size;  // Of one head. A multiple of N.
  // As in Packing.
  const int64_t* keys;
  const int64_t* offsets;
  const int64_t* first_pairs;
  const T* qkv;    // [tokens, 3 * width]
  float* weights;  // [length, length] for each head in turn: after the softmax and before dropout
  RelativeBias bias;
  int64_t window;  // How many tokens to each side a token sees, or 0 for all.

  struct Head {
    int64_t index;
    int64_t first_token;
    int32_t length;
    int64_t pairs;  // Where its weights start
  };

  C10_HOST_DEVICE Head head(int64_t item) const {
    const int64_t sequence = item / heads;
    const int64_t length = offsets[sequence + 1] - offsets[sequence];
    return {item % heads, offsets[sequence], static_cast<int32_t>(length),
            (first_pairs[sequence] * heads) + (item % heads * length * length)};
  }

  C10_HOST_DEVICE int32_t packs() const { return static_cast<int32_t>(size / N); }
  C10_HOST_DEVICE float scale() const { return 1 / sqrtf(static_cast<float>(size)); }
  // Offsets of token i's numbers, in [tokens, width] and then in [tokens, 3 * width].
  C10_HOST_DEVICE int64_t output(const Head& h, int64_t i) const {
    return (((h.first_token + i) * heads) + h.index) * size;
  }
  C10_HOST_DEVICE int64_t query(const Head& h, int64_t i) const {
    return (((h.first_token + i) * 3 * heads) + h.index) * size;
  }
  C10_HOST_DEVICE int64_t key(const Head& h, int64_t i) const {
    return query(h, i) + (heads * size);
  }
  C10_HOST_DEVICE int64_t value(const Head& h, int64_t i) const {
    return key(h, i) + (heads * size);
  }

  /// The dropout factor of token i's weight for token j.
  C10_HOST_DEVICE float kept(const Head& h, int64_t i, int64_t j) const {
    return mask.factor(mask.row(keys[h.first_token + i]), (j * heads) + h.index);
  }

  C10_HOST_DEVICE float dot(const T* a, const T* b) const {
    float sum = 0;
    for (int64_t at = 0; at < size; at += N) {
      const auto x = Pack<N>::load(a + at);
      const auto y = Pack<N>::load(b + at);
      for (int i = 0; i < N; ++i) sum += x.lanes[i] * y.lanes[i];
    }
    return sum;
  }

  /// How much token i attends to token j, before the softmax.
  C10_HOST_DEVICE float score(const Head& h, int64_t i, int64_t j) const {
    if (window > 0 && (j - i > window || i - j > window)) return -INFINITY;
    const float product = scale() * dot(qkv + query(h, i), qkv + key(h, j));
    return bias.table != nullptr ? product + bias.at(j - i, h.index, heads) : product;
  }

  /// Calls `visit(i, j)` over [rows, columns]. A GPU divides 32-bit numbers much faster.
  template <typename Warp, typename Visit>
  C10_HOST_DEVICE static void for_each(Warp warp, int32_t rows, int32_t columns, Visit visit) {
    warp.for_each(int64_t{rows} * columns, [&](int64_t cell) {
      visit(int64_t{static_cast<int32_t>(cell) / columns},
            int64_t{static_cast<int32_t>(cell) % columns});
    });
  }
};

/// A warp per sequence and head.
template <typename T, int N>
struct AttentionForward {
  Attention<T, N> a;
  T* output;

  template <typename Warp>
  C10_HOST_DEVICE void operator()(int64_t item, Warp warp) const {
    const auto h = a.head(item);
    float* weights = a.weights + h.pairs;
    a.for_each(warp, h.length, h.length,
               [&](int64_t i, int64_t j) { weights[(i * h.length) + j] = a.score(h, i, j); });
    warp.for_each(h.length, [&](int64_t i) {
      float* row = weights + (i * h.length);
      float highest = -INFINITY;
      for (int64_t j = 0; j < h.length; ++j) highest = fmaxf(highest, row[j]);
      float total = 0;
      for (int64_t j = 0; j < h.length; ++j) total += row[j] = expf(row[j] - highest);
      for (int64_t j = 0; j < h.length; ++j) row[j] /= total;
    });
    a.for_each(warp, h.length, a.packs(), [&](int64_t i, int64_t pack) {
      Pack<N> sum;
      for (int64_t j = 0; j < h.length; ++j) {
        sum.add_scaled(weights[(i * h.length) + j] * a.kept(h, i, j),
                       Pack<N>::load(a.qkv + a.value(h, j) + (pack * N)));
      }
      sum.store(output + a.output(h, i) + (pack * N));
    });
  }
};

/// A warp per sequence and head. Each thread gathers its own sums, so no atomics vary their order.
template <typename T, int N>
struct AttentionBackward {
  Attention<T, N> a;
  const T* grad_output;
  float* grad_scores;  // Room that is laid out as the weights.
  T* grad_qkv;

  template <typename Warp>
  C10_HOST_DEVICE void operator()(int64_t item, Warp warp) const {
    const auto h = a.head(item);
    const float* weights = a.weights + h.pairs;
    float* grads = grad_scores + h.pairs;
    a.for_each(warp, h.length, h.length, [&](int64_t i, int64_t j) {
      grads[(i * h.length) + j] =
          a.kept(h, i, j) * a.dot(grad_output + a.output(h, i), a.qkv + a.value(h, j));
    });
    warp.for_each(h.length, [&](int64_t i) {
      const int64_t end = (i + 1) * h.length;
      float expected = 0;
      for (int64_t at = i * h.length; at < end; ++at) expected += grads[at] * weights[at];
      for (int64_t at = i * h.length; at < end; ++at)
        grads[at] = a.scale() * weights[at] * (grads[at] - expected);
    });
    a.for_each(warp, h.length, a.packs(), [&](int64_t i, int64_t pack) {
      const int64_t column = pack * N;
      Pack<N> query;
      Pack<N> key;
      Pack<N> value;
      for (int64_t j = 0; j < h.length; ++j) {
        const int64_t incoming = (j * h.length) + i;
        query.add_scaled(grads[(i * h.length) + j], Pack<N>::load(a.qkv + a.key(h, j) + column));
        key.add_scaled(grads[incoming], Pack<N>::load(a.qkv + a.query(h, j) + column));
        value.add_scaled(weights[incoming] * a.kept(h, j, i),
                         Pack<N>::load(grad_output + a.output(h, j) + column));
      }
      query.store(grad_qkv + a.query(h, i) + column);
      key.store(grad_qkv + a.key(h, i) + column);
      value.store(grad_qkv + a.value(h, i) + column);
    });
  }
};

}  // namespace modex::kernels
