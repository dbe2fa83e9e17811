#pragma once

#include <cmath>

#include "kernels/dropout_mask.h"
#include "kernels/pack.h"

// Attention within packed sequences of any lengths. Tiled kernels work on blocks of 64 or 128
// tokens, and an utterance has about ten, so these spread tokens and heads over threads instead.
namespace modex::kernels {

template <typename T, int N>
struct Attention {
  DropoutMask mask;
  int64_t heads;
  int64_t size;  // Of one head. A multiple of N.
  // By token, as in Packing.
  const int64_t* keys;
  const int64_t* positions;
  const int64_t* first_pairs;
  const T* qkv;    // [tokens, 3 * width]
  float* weights;  // [pairs, heads]: after the softmax and before dropout

  /// A token, one of its heads, and a column of [tokens, width] within that head.
  struct Place {
    int64_t token;
    int64_t head;
    int64_t column;
    int64_t first;  // Of its sequence
    int64_t length;
    int64_t pairs;  // Where its own weights start
  };

  C10_HOST_DEVICE int64_t width() const { return heads * size; }
  C10_HOST_DEVICE float scale() const { return 1 / sqrtf(static_cast<float>(size)); }
  C10_HOST_DEVICE const T* query(int64_t token) const { return qkv + (token * 3 * width()); }
  C10_HOST_DEVICE const T* key(int64_t token) const { return query(token) + width(); }
  C10_HOST_DEVICE const T* value(int64_t token) const { return key(token) + width(); }

  /// `number` counts through [tokens, width].
  C10_HOST_DEVICE Place place(int64_t number) const {
    const int64_t token = number / width();
    const int64_t column = number - (token * width());
    const int64_t head = column / size;
    return {token,
            head,
            column,
            token - positions[token],
            first_pairs[token + 1] - first_pairs[token],
            (first_pairs[token] * heads) + head};
  }

  /// The dropout factor of a token's weight for the j-th token of its sequence.
  C10_HOST_DEVICE float kept(int64_t token, int64_t j, int64_t head) const {
    return mask.factor(mask.row(keys[token]), (j * heads) + head);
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
};

/// One item per token and head.
template <typename T, int N>
struct AttentionWeights {
  Attention<T, N> a;

  C10_HOST_DEVICE void operator()(int64_t item) const {
    const auto at = a.place(item * a.size);
    float* weights = a.weights + at.pairs;
    float highest = -INFINITY;
    for (int64_t j = 0; j < at.length; ++j) {
      const float score =
          a.scale() * a.dot(a.query(at.token) + at.column, a.key(at.first + j) + at.column);
      weights[j * a.heads] = score;
      highest = fmaxf(highest, score);
    }
    float total = 0;
    for (int64_t j = 0; j < at.length; ++j)
      total += weights[j * a.heads] = expf(weights[j * a.heads] - highest);
    for (int64_t j = 0; j < at.length; ++j) weights[j * a.heads] /= total;
  }
};

/// One item per pack of the output.
template <typename T, int N>
struct AttentionOutput {
  Attention<T, N> a;
  T* output;

  C10_HOST_DEVICE void operator()(int64_t item) const {
    const auto at = a.place(item * N);
    Pack<N> sum;
    for (int64_t j = 0; j < at.length; ++j) {
      sum.add_scaled(a.weights[at.pairs + (j * a.heads)] * a.kept(at.token, j, at.head),
                     Pack<N>::load(a.value(at.first + j) + at.column));
    }
    sum.store(output + (item * N));
  }
};

/// The gradients of the query-key products, laid out as the weights. One item per token and head.
template <typename T, int N>
struct AttentionScoreGrads {
  Attention<T, N> a;
  const T* grad_output;
  float* grad_scores;

  C10_HOST_DEVICE void operator()(int64_t item) const {
    const auto at = a.place(item * a.size);
    const float* weights = a.weights + at.pairs;
    float* grads = grad_scores + at.pairs;
    float expected = 0;
    for (int64_t j = 0; j < at.length; ++j) {
      const float grad = a.kept(at.token, j, at.head) *
                         a.dot(grad_output + (item * a.size), a.value(at.first + j) + at.column);
      grads[j * a.heads] = grad;
      expected += grad * weights[j * a.heads];
    }
    for (int64_t j = 0; j < at.length; ++j)
      grads[j * a.heads] = a.scale() * weights[j * a.heads] * (grads[j * a.heads] - expected);
  }
};

/// One item per pack of the output. Each gathers its own sums, so no atomics vary their order.
template <typename T, int N>
struct AttentionInputGrads {
  Attention<T, N> a;
  const T* grad_output;
  const float* grad_scores;
  T* grad_qkv;

  C10_HOST_DEVICE void operator()(int64_t item) const {
    const auto at = a.place(item * N);
    const int64_t position = at.token - at.first;
    Pack<N> query;
    Pack<N> key;
    Pack<N> value;
    for (int64_t j = 0; j < at.length; ++j) {
      const int64_t other = at.first + j;
      const int64_t outgoing = at.pairs + (j * a.heads);
      const int64_t incoming = at.pairs + ((((j - position) * at.length) + position) * a.heads);
      query.add_scaled(grad_scores[outgoing], Pack<N>::load(a.key(other) + at.column));
      key.add_scaled(grad_scores[incoming], Pack<N>::load(a.query(other) + at.column));
      value.add_scaled(a.weights[incoming] * a.kept(other, position, at.head),
                       Pack<N>::load(grad_output + (other * a.width()) + at.column));
    }
    T* to = grad_qkv + (at.token * 3 * a.width()) + at.column;
    query.store(to);
    key.store(to + a.width());
    value.store(to + (2 * a.width()));
  }
};

}  // namespace modex::kernels
