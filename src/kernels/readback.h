#pragma once

#include <ATen/core/Tensor.h>
#include <c10/core/Event.h>

#include <memory>

namespace modex {

/// A tensor on its way to the host. Reading it waits only for the work that was queued before it,
/// so the device can go on with the next step. The tensor must not change until then.
class Readback {
 public:
  explicit Readback(const at::Tensor& tensor);

  bool arrived() const { return !copied_ || copied_->query(); }
  const at::Tensor& read() const;

 private:
  at::Tensor host_;
  std::shared_ptr<c10::Event> copied_;
};

}  // namespace modex
