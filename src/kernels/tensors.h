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

/// Records on a device, for a kernel. Copies share them.
template <typename Record>
class DeviceTable {
 public:
  DeviceTable() = default;
  DeviceTable(const std::vector<Record>& records, at::Device device) {
    const auto* first = reinterpret_cast<const uint8_t*>(records.data());
    bytes_ = to_tensor(std::vector(first, first + (records.size() * sizeof(Record))), device);
  }
  /// For a kernel to fill.
  DeviceTable(int64_t size, at::Device device)
      : bytes_(at::empty({size * int64_t{sizeof(Record)}}, at::device(device).dtype(at::kByte))) {}

  Record* data() const { return static_cast<Record*>(bytes_.data_ptr()); }
  int64_t size() const { return bytes_.numel() / int64_t{sizeof(Record)}; }

 private:
  at::Tensor bytes_;
};

/// The numbers of a contiguous fp32 tensor on the CPU.
inline std::span<float> floats_of(const at::Tensor& tensor) {
  return {tensor.data_ptr<float>(), static_cast<size_t>(tensor.numel())};
}

}  // namespace modex
