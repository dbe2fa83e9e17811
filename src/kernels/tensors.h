#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>

#include <algorithm>
#include <span>
#include <vector>

namespace modex {

/// A one-dimensional copy of host values on `device`. From pinned memory, the copy to a GPU is
/// queued behind its work; from any other, the host would wait for that work to end.
template <typename T>
at::Tensor to_tensor(const std::vector<T>& values, at::Device device) {
  const at::Tensor host =
      at::empty({std::ssize(values)},
                at::dtype(c10::CppTypeToScalarType<T>::value).pinned_memory(device.is_cuda()));
  std::ranges::copy(values, host.data_ptr<T>());
  return host.to(device, host.scalar_type(), /*non_blocking=*/true);
}

/// Zeros for weights or their state. Every step streams through all of those, which on a CPU is
/// faster from huge pages.
at::Tensor large_zeros(int64_t size, const at::TensorOptions& options);

inline bool is_cpu_fp32(const at::Tensor& tensor) {
  return tensor.is_cpu() && tensor.scalar_type() == at::kFloat;
}

/// The numbers of a contiguous fp32 tensor on the CPU.
inline std::span<float> floats_of(const at::Tensor& tensor) {
  return {tensor.data_ptr<float>(), static_cast<size_t>(tensor.numel())};
}

}  // namespace modex
