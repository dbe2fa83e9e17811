#include "nn/dropout.h"

#include "kernels/launch.h"

namespace modex {
namespace {

at::Tensor apply(const DropoutMask& mask, const at::Tensor& x, const at::Tensor& keys,
                 const at::Tensor& residual = {}) {
  const kernels::Launcher launch(x.device());
  const at::Tensor input = x.contiguous();
  at::Tensor output = input.new_empty(input.sizes());
  kernels::with_packs(x, x.size(1), [&]<typename T, int N>() {
    launch(kernels::Dropout<T, N>{mask, launch.data<int64_t>(keys), launch.data<T>(input),
                                  launch.data<T>(residual), launch.data<T>(output), x.size(1)},
           x.numel() / N);
  });
  return output;
}

}  // namespace

at::Tensor dropout(const Tape& tape, const at::Tensor& x, const PackingPtr& packing,
                   std::string_view place, const at::Tensor& residual) {
  return dropout(tape, x, packing->key, place, residual);
}

at::Tensor dropout(const Tape& tape, const at::Tensor& x, const at::Tensor& keys,
                   std::string_view place, const at::Tensor& residual) {
  const DropoutMask mask(tape.dropout(), place);
  if (!mask.active()) return residual.defined() ? x.add(residual) : x;
  tape.record([mask, keys](const at::Tensor& grad) { return apply(mask, grad, keys); });
  return apply(mask, x, keys, residual);
}

}  // namespace modex
