#pragma once

#include <cmath>

#include "kernels/warp.h"

// Small maps with different numbers of outputs, such as heads and gates, in one launch each way.
namespace modex::kernels {

/// Consecutive rows that go through one map, or through none if it has no outputs.
struct RaggedChunk {
  static constexpr int64_t kMostRows = 32;

  int64_t first_row;
  int64_t rows;
  int64_t outputs;
  const float* weight;
  const float* bias;
  // Null if frozen.
  float* weight_grad;
  float* bias_grad;
};

template <typename T>
struct Ragged {
  const RaggedChunk* chunks;
  int64_t inputs;
  int64_t width;  // Of the logits, which are fp32.
  const T* x;
};

/// A warp for each of a chunk's most rows.
template <typename T>
struct RaggedForward {
  Ragged<T> r;
  float* logits;

  template <typename Warp>
  C10_HOST_DEVICE void operator()(int64_t item, Warp warp) const {
    const RaggedChunk chunk = r.chunks[item / RaggedChunk::kMostRows];
    if (item % RaggedChunk::kMostRows >= chunk.rows) return;
    const int64_t row = chunk.first_row + (item % RaggedChunk::kMostRows);
    float* out = logits + (row * r.width);
    for (int64_t output = 0; output < chunk.outputs; ++output) {
      const float sum = warp.sum(r.inputs, [&](int64_t i) {
        return get(r.x + (row * r.inputs) + i) * chunk.weight[(output * r.inputs) + i];
      });
      warp.once([&] { out[output] = sum + chunk.bias[output]; });
    }
    warp.for_each(r.width - chunk.outputs, [&](int64_t i) { out[chunk.outputs + i] = -INFINITY; });
  }
};

/// A warp for each of a chunk's most rows, and then for each of its most outputs, with `inputs`
/// floats of scratch.
template <typename T>
struct RaggedBackward {
  static constexpr bool kAtomic = true;

  Ragged<T> r;
  const float* grad;
  T* grad_x;  // May be null.
  /// Whether `grad_x` is added to.
  bool accumulate;

  C10_HOST_DEVICE int64_t items_per_chunk() const { return RaggedChunk::kMostRows + r.width; }

  template <typename Warp>
  C10_HOST_DEVICE void operator()(int64_t item, Warp warp) const {
    const RaggedChunk chunk = r.chunks[item / items_per_chunk()];
    const int64_t place = item % items_per_chunk();
    if (place < chunk.rows && grad_x != nullptr) input_grads(chunk, chunk.first_row + place, warp);
    const int64_t output = place - RaggedChunk::kMostRows;
    if (output >= 0 && output < chunk.outputs && chunk.weight_grad != nullptr)
      weight_grads(chunk, output, warp);
  }

  template <typename Warp>
  C10_HOST_DEVICE void input_grads(const RaggedChunk& chunk, int64_t row, Warp warp) const {
    T* out = grad_x + (row * r.inputs);
    float* sums = warp.scratch;
    warp.for_each(r.inputs, [&](int64_t i) { sums[i] = accumulate ? get(out + i) : 0; });
    for (int64_t output = 0; output < chunk.outputs; ++output) {
      const float pull = grad[(row * r.width) + output];
      warp.for_each(r.inputs,
                    [&](int64_t i) { sums[i] += pull * chunk.weight[(output * r.inputs) + i]; });
    }
    warp.for_each(r.inputs, [&](int64_t i) { put(out + i, sums[i]); });
  }

  template <typename Warp>
  C10_HOST_DEVICE void weight_grads(const RaggedChunk& chunk, int64_t output, Warp warp) const {
    float* sums = warp.scratch;
    float total = 0;
    warp.for_each(r.inputs, [&](int64_t i) { sums[i] = 0; });
    for (int64_t row = chunk.first_row; row < chunk.first_row + chunk.rows; ++row) {
      const float pull = grad[(row * r.width) + output];
      total += pull;
      warp.for_each(r.inputs,
                    [&](int64_t i) { sums[i] += pull * get(r.x + (row * r.inputs) + i); });
    }
    warp.for_each(r.inputs, [&](int64_t i) {
      add_atomically(chunk.weight_grad + (output * r.inputs) + i, sums[i]);
    });
    warp.once([&] { add_atomically(chunk.bias_grad + output, total); });
  }
};

}  // namespace modex::kernels
