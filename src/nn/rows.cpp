#include "nn/rows.h"

#include <ATen/ops/arange.h>

namespace modex {

at::Tensor convert(const Tape& tape, const at::Tensor& x, at::ScalarType precision) {
  tape.record([before = x.scalar_type()](const at::Tensor& grad) { return grad.to(before); });
  return x.to(precision);
}

at::Tensor select_rows(const Tape& tape, const at::Tensor& x, const at::Tensor& indices) {
  tape.record([indices, shape = x.sizes().vec()](const at::Tensor& grad) -> at::Tensor {
    return grad.new_zeros(shape).index_add_(0, indices, grad);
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
  tape.record([packing](const at::Tensor& grad) {
    return grad.mul(packing->share).index_select(0, packing->sequence);
  });
  return x.new_zeros({packing->sequences(), x.size(1)})
      .index_add_(0, packing->sequence, x)
      .mul_(packing->share);
}

}  // namespace modex
