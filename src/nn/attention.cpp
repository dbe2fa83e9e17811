#include "nn/attention.h"

#include "kernels/cpu/attention.h"
#include "kernels/launch.h"

namespace modex {
namespace {

/// What both passes read.
struct AttentionInputs {
  at::Tensor qkv;
  at::Tensor weights;
  PackingPtr packing;
  int64_t heads;
  DropoutMask mask;
  AttentionPositions positions;

  int64_t size() const { return qkv.size(1) / 3 / heads; }

  template <typename T, int N>
  kernels::Attention<T, N> on(const kernels::Launcher& launch) const {
    return {.mask = mask,
            .heads = heads,
            .size = size(),
            .keys = launch.data<int64_t>(packing->key),
            .offsets = launch.data<int64_t>(packing->first_row),
            .first_pairs = launch.data<int64_t>(packing->first_pair),
            .qkv = launch.data<T>(qkv),
            .weights = launch.data<float>(weights),
            .bias = {launch.data<float>(positions.bias)},
            .window = positions.window};
  }

  /// `rows` is laid out as `qkv`.
  void rotate(const at::Tensor& rows, float direction) const {
    if (positions.rotary_theta == 0) return;
    const kernels::Launcher launch(rows.device());
    kernels::with_type(rows, [&]<typename T>() {
      launch.warps(
          kernels::Rotary<T>{heads, size(), static_cast<float>(positions.rotary_theta), direction,
                             launch.data<int64_t>(packing->position), launch.data<T>(rows)},
          rows.size(0), size());
    });
  }
};

at::Tensor attention_grads(const AttentionInputs& in, const at::Tensor& grad) {
  const kernels::Launcher launch(grad.device());
  at::Tensor grad_qkv = in.qkv.new_empty(in.qkv.sizes());
  kernels::with_packs(grad, in.size(), [&]<typename T, int N>() {
    const T* from = launch.data<T>(grad);
    T* to = launch.data<T>(grad_qkv);
    if (grad.is_cpu())
      return cpu::attention_backward(in.on<T, 1>(launch), in.packing->sequences(), from, to);
    const at::Tensor scores = in.weights.new_empty(in.weights.sizes());
    launch.warps(
        kernels::AttentionBackward<T, N>{in.on<T, N>(launch), from, launch.data<float>(scores), to},
        in.packing->sequences() * in.heads);
  });
  in.rotate(grad_qkv, -1);
  return grad_qkv;
}

}  // namespace

at::Tensor attention(const Tape& tape, const at::Tensor& qkv, const PackingPtr& packing,
                     int64_t heads, const DropoutMask& mask, const AttentionPositions& positions) {
  AttentionInputs in{qkv.contiguous(), {}, packing, heads, mask, positions};
  in.rotate(in.qkv, 1);
  if (tape.records() || !qkv.is_cpu())
    in.weights = qkv.new_empty({packing->pairs * heads}, at::kFloat);
  const kernels::Launcher launch(qkv.device());
  at::Tensor output = qkv.new_empty({qkv.size(0), qkv.size(1) / 3});
  kernels::with_packs(qkv, in.size(), [&]<typename T, int N>() {
    T* to = launch.data<T>(output);
    if (qkv.is_cpu()) return cpu::attention_forward(in.on<T, 1>(launch), packing->sequences(), to);
    launch.warps(kernels::AttentionForward<T, N>{in.on<T, N>(launch), to},
                 packing->sequences() * heads);
  });
  tape.record([in](const at::Tensor& grad) { return attention_grads(in, grad.contiguous()); });
  return output;
}

}  // namespace modex
