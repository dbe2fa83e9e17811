#include "kernels/launch.h"
#include "nn/attention.h"

namespace modex {
namespace {

/// What both passes read.
struct Inputs {
  at::Tensor qkv;
  at::Tensor weights;
  PackingPtr packing;
  int64_t heads;
  DropoutMask mask;

  int64_t width() const { return qkv.size(1) / 3; }

  template <typename T, int N>
  kernels::Attention<T, N> on(const kernels::Launcher& launch) const {
    return {.mask = mask,
            .heads = heads,
            .size = width() / heads,
            .keys = launch.data<int64_t>(packing->key),
            .positions = launch.data<int64_t>(packing->position),
            .first_pairs = launch.data<int64_t>(packing->first_pair),
            .qkv = launch.data<T>(qkv),
            .weights = launch.data<float>(weights)};
  }
};

at::Tensor backward(const Inputs& in, const at::Tensor& grad) {
  const kernels::Launcher launch(grad.device());
  const at::Tensor grad_scores = in.weights.new_empty(in.weights.sizes());
  at::Tensor grad_qkv = in.qkv.new_empty(in.qkv.sizes());
  kernels::with_packs(grad, in.width() / in.heads, [&]<typename T, int N>() {
    const auto attention = in.on<T, N>(launch);
    const T* from = launch.data<T>(grad);
    auto* scores = launch.data<float>(grad_scores);
    launch(kernels::AttentionScoreGrads<T, N>{attention, from, scores}, grad.size(0) * in.heads);
    launch(kernels::AttentionInputGrads<T, N>{attention, from, scores, launch.data<T>(grad_qkv)},
           grad.numel() / N);
  });
  return grad_qkv;
}

}  // namespace

at::Tensor portable_attention(const Tape& tape, const at::Tensor& qkv, const PackingPtr& packing,
                              int64_t heads, const DropoutMask& mask) {
  const Inputs in{qkv.contiguous(), qkv.new_empty({packing->pairs * heads}, at::kFloat), packing,
                  heads, mask};
  const kernels::Launcher launch(qkv.device());
  at::Tensor output = qkv.new_empty({qkv.size(0), in.width()});
  kernels::with_packs(qkv, in.width() / heads, [&]<typename T, int N>() {
    const auto attention = in.on<T, N>(launch);
    launch(kernels::AttentionWeights<T, N>{attention}, qkv.size(0) * heads);
    launch(kernels::AttentionOutput<T, N>{attention, launch.data<T>(output)}, output.numel() / N);
  });
  tape.record([in](const at::Tensor& grad) { return backward(in, grad.contiguous()); });
  return output;
}

}  // namespace modex
