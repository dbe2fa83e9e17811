#include <ATen/Parallel.h>

#include <algorithm>
#include <cmath>

#include "kernels/cpu/lanes.h"
#include "kernels/simd.h"
#include "nn/attention.h"

namespace modex {
namespace {

inline float dot(const float* a, const float* b, int64_t size) {
  Lanes sums = {};
  int64_t i = 0;
  for (; i + kLanes <= size; i += kLanes) sums += lanes_at(a + i) * lanes_at(b + i);
  const auto halves = __builtin_shufflevector(sums, sums, 0, 1, 2, 3) +
                      __builtin_shufflevector(sums, sums, 4, 5, 6, 7);
  const auto quarters = halves + __builtin_shufflevector(halves, halves, 2, 3, 0, 1);
  float sum = quarters[0] + quarters[1];
  for (; i < size; ++i) sum += a[i] * b[i];
  return sum;
}

inline void add_scaled(float* sum, float factor, const float* x, int64_t size) {
  int64_t i = 0;
  for (; i + kLanes <= size; i += kLanes) lanes_at(sum + i) += factor * lanes_at(x + i);
  for (; i < size; ++i) sum[i] += factor * x[i];
}

/// One head of one sequence.
struct Head {
  int64_t first_token;
  int64_t length;
  int64_t index;
  int64_t heads;
  int64_t size;
  const int64_t* keys;
  float* weights;  // [length, length], after the softmax and before dropout

  float scale() const { return 1 / std::sqrt(static_cast<float>(size)); }
  // Offsets of token i's numbers: the first three in [tokens, 3 * width], the last in [tokens,
  // width].
  int64_t query(int64_t i) const { return (((first_token + i) * 3 * heads) + index) * size; }
  int64_t key(int64_t i) const { return query(i) + (heads * size); }
  int64_t value(int64_t i) const { return key(i) + (heads * size); }
  int64_t output(int64_t i) const { return (((first_token + i) * heads) + index) * size; }
  int64_t mask_column(int64_t j) const { return (j * heads) + index; }
};

/// Calls `visit(size)`, with a constant for the usual sizes so that their loops are unrolled.
template <typename Visit>
void with_size(int64_t size, Visit visit) {
  if (size == 32) return visit(std::integral_constant<int64_t, 32>{});
  if (size == 64) return visit(std::integral_constant<int64_t, 64>{});
  visit(size);
}

void forward_of(Head head, DropoutMask mask, const float* qkv, float* out, auto size) {
  const float scale = head.scale();
  for (int64_t i = 0; i < head.length; ++i) {
    float* weights = head.weights + (i * head.length);
    for (int64_t j = 0; j < head.length; ++j)
      weights[j] = scale * dot(qkv + head.query(i), qkv + head.key(j), size);
    const float highest = *std::max_element(weights, weights + head.length);
    float total = 0;
    for (int64_t j = 0; j < head.length; ++j) total += weights[j] = std::exp(weights[j] - highest);
    const uint32_t row = mask.row(head.keys[i]);
    for (int64_t j = 0; j < head.length; ++j) {
      weights[j] /= total;
      add_scaled(out + head.output(i), weights[j] * mask.factor(row, head.mask_column(j)),
                 qkv + head.value(j), size);
    }
  }
}

void backward_of(Head head, DropoutMask mask, const float* qkv, const float* grad_out,
                 float* grad_qkv, auto size) {
  thread_local std::vector<float> scratch;
  scratch.resize(head.length);
  float* grad_weights = scratch.data();
  const float scale = head.scale();
  for (int64_t i = 0; i < head.length; ++i) {
    const float* weights = head.weights + (i * head.length);
    const float* grad = grad_out + head.output(i);
    const uint32_t row = mask.row(head.keys[i]);
    float expected = 0;
    for (int64_t j = 0; j < head.length; ++j) {
      const float kept = mask.factor(row, head.mask_column(j));
      add_scaled(grad_qkv + head.value(j), weights[j] * kept, grad, size);
      grad_weights[j] = kept * dot(grad, qkv + head.value(j), size);
      expected += grad_weights[j] * weights[j];
    }
    for (int64_t j = 0; j < head.length; ++j) {
      const float grad_score = scale * weights[j] * (grad_weights[j] - expected);
      add_scaled(grad_qkv + head.query(i), grad_score, qkv + head.key(j), size);
      add_scaled(grad_qkv + head.key(j), grad_score, qkv + head.query(i), size);
    }
  }
}

MODEX_VECTORIZED void forward(Head head, DropoutMask mask, const float* qkv, float* out) {
  with_size(head.size, [&](auto size) { forward_of(head, mask, qkv, out, size); });
}

MODEX_VECTORIZED void backward(Head head, DropoutMask mask, const float* qkv, const float* grad_out,
                               float* grad_qkv) {
  with_size(head.size, [&](auto size) { backward_of(head, mask, qkv, grad_out, grad_qkv, size); });
}

/// Every head of every sequence, with room for their weights.
class Heads {
 public:
  Heads(const at::Tensor& qkv, PackingPtr packing, int64_t heads)
      : packing_(std::move(packing)), heads_(heads), size_(qkv.size(1) / 3 / heads) {
    for (int64_t s = 0; s < packing_->sequences(); ++s) {
      starts_.push_back(starts_.back() + (heads * packing_->length(s) * packing_->length(s)));
    }
    weights_ = qkv.new_empty({starts_.back()});
  }

  template <typename Visit>
  void for_each(Visit visit) const {
    const auto* keys = packing_->key.const_data_ptr<int64_t>();
    auto* weights = weights_.data_ptr<float>();
    at::parallel_for(0, packing_->sequences() * heads_, heads_, [&](int64_t begin, int64_t end) {
      for (int64_t item = begin; item < end; ++item) {
        const int64_t s = item / heads_;
        const int64_t index = item % heads_;
        const int64_t first = packing_->offsets[s];
        const int64_t length = packing_->length(s);
        visit(Head{first, length, index, heads_, size_, keys + first,
                   weights + starts_[s] + (index * length * length)});
      }
    });
  }

 private:
  PackingPtr packing_;
  int64_t heads_;
  int64_t size_;
  std::vector<int64_t> starts_ = {0};
  at::Tensor weights_;
};

}  // namespace

at::Tensor cpu_attention(const Tape& tape, const at::Tensor& qkv, const PackingPtr& packing,
                         int64_t heads, const DropoutMask& mask) {
  const at::Tensor input = qkv.contiguous();
  at::Tensor output = input.new_zeros({input.size(0), input.size(1) / 3});
  const Heads all(input, packing, heads);
  const auto* in = input.const_data_ptr<float>();
  all.for_each([&, out = output.data_ptr<float>()](Head head) { forward(head, mask, in, out); });

  tape.record([input, in, all, mask](const at::Tensor& grad) {
    const at::Tensor grad_output = grad.contiguous();
    at::Tensor grad_input = input.new_zeros(input.sizes());
    const auto* from = grad_output.const_data_ptr<float>();
    all.for_each(
        [&, to = grad_input.data_ptr<float>()](Head head) { backward(head, mask, in, from, to); });
    return grad_input;
  });
  return output;
}

}  // namespace modex
