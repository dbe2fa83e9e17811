#include "nn/rows.h"

#include <ATen/ops/arange.h>

#include "kernels/launch.h"

namespace modex {

at::Tensor select_rows(const Tape& tape, const at::Tensor& x, const at::Tensor& indices) {
  tape.record_adding([indices, shape = x.sizes().vec()](const at::Tensor& grad,
                                                        const at::Tensor& sum) -> at::Tensor {
    return (sum.defined() ? sum : grad.new_zeros(shape)).index_add_(0, indices, grad);
  });
  return x.index_select(0, indices);
}

at::Tensor rotate_rows(const Tape& tape, const at::Tensor& x, const at::Tensor& places) {
  const int64_t width = x.size(1);
  const at::Tensor columns =
      places.unsqueeze(1).add(at::arange(width, places.options())).remainder_(width);
  tape.record([columns](const at::Tensor& grad) { return grad.scatter(1, columns, grad); });
  return x.gather(1, columns);
}

at::Tensor mean_pool(const Tape& tape, const at::Tensor& x, const PackingPtr& packing) {
  const kernels::Launcher launch(x.device());
  const int64_t width = x.size(1);
  tape.record([=](const at::Tensor& grad) {
    at::Tensor grad_x = grad.new_empty({packing->tokens(), width});
    launch.warps(kernels::MeanPoolBackward{launch.data<int64_t>(packing->first_row), width,
                                           launch.data<float>(grad), launch.data<float>(grad_x)},
                 packing->sequences());
    return grad_x;
  });
  at::Tensor means = x.new_empty({packing->sequences(), width});
  launch.warps(kernels::MeanPool{launch.data<int64_t>(packing->first_row), width,
                                 launch.data<float>(x), launch.data<float>(means)},
               packing->sequences());
  return means;
}

}  // namespace modex
