#include "kernels/readback.h"

#include <ATen/ops/empty.h>
#include <c10/core/impl/VirtualGuardImpl.h>

namespace modex {

Readback::Readback(const at::Tensor& tensor) : host_(tensor) {
  if (tensor.is_cpu()) return;
  host_ =
      at::empty(tensor.sizes(), at::dtype(tensor.scalar_type()).pinned_memory(tensor.is_cuda()));
  host_.copy_(tensor, /*non_blocking=*/true);
  const at::Device device = tensor.device();
  copied_ = std::make_shared<c10::Event>(device.type());
  copied_->record(c10::impl::VirtualGuardImpl(device.type()).getStream(device));
}

const at::Tensor& Readback::read() const {
  if (!arrived()) copied_->synchronize();
  return host_;
}

}  // namespace modex
