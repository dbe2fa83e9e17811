#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>

#include <algorithm>
#include <span>
#include <vector>

namespace modex {

/// A one-dimensional copy of host values on `device`.
template <typename T>
at::Tensor to_tensor(const std::vector<T>& values, at::Device device) {
  const at::Tensor host = at::empty({std::ssize(values)}, c10::CppTypeToScalarType<T>::value);
  std::ranges::copy(values, host.data_ptr<T>());
  return host.to(device);
}

/// The numbers of a contiguous fp32 tensor on the CPU.
inline std::span<float> floats_of(const at::Tensor& tensor) {
  return {tensor.data_ptr<float>(), static_cast<size_t>(tensor.numel())};
}

}  // namespace modex
