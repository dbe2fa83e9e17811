#include "nn/dropout.h"

#include "kernels/launch.h"

namespace modex {
namespace {

at::Tensor masked(const DropoutMask& mask, const at::Tensor& x, const at::Tensor& keys,
                  at::ScalarType precision) {
  if (!mask.active()) return x.to(precision);
  const kernels::Launcher launch(x.device());
  const at::Tensor input = x.contiguous();
  at::Tensor output = input.new_empty(input.sizes(), precision);
  kernels::with_type(input, [&]<typename In>() {
    kernels::with_type(output, [&]<typename Out>() {
      launch.warps(
          kernels::Dropout<In, Out>{mask, launch.data<int64_t>(keys), launch.data<In>(input),
                                    launch.data<Out>(output), x.size(1)},
          x.size(0));
    });
  });
  return output;
}

}  // namespace

at::Tensor dropout(const Tape& tape, const at::Tensor& x, const PackingPtr& packing,
                   std::string_view place, std::optional<at::ScalarType> precision) {
  return dropout(tape, x, packing->key, place, precision);
}

at::Tensor dropout(const Tape& tape, const at::Tensor& x, const at::Tensor& keys,
                   std::string_view place, std::optional<at::ScalarType> precision) {
  const DropoutMask mask(tape.dropout(), place);
  tape.record([mask, keys, before = x.scalar_type()](const at::Tensor& grad) {
    return masked(mask, grad, keys, before);
  });
  return masked(mask, x, keys, precision.value_or(x.scalar_type()));
}

}  // namespace modex
