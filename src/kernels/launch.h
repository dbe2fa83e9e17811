#pragma once

#include <ATen/Parallel.h>
#include <ATen/core/Tensor.h>

#include "core/error.h"
#include "kernels/cuda/gpu.h"
#include "kernels/simd.h"

// A kernel is a struct whose call does one item of work, independently of all others. So one text
// is both a CUDA kernel and a loop on the host, where it can be tested without a card.
namespace modex::kernels {

template <typename Kernel>
MODEX_VECTORIZED void run_on_host(const Kernel kernel, int64_t begin, int64_t end) {
#pragma omp simd
  for (int64_t item = begin; item < end; ++item) kernel(item);
}

/// Runs kernels on one device.
class Launcher {
 public:
  explicit Launcher(at::Device device) : device_(device) {}

  /// A tensor's numbers for a kernel, or null if it is undefined.
  template <typename T>
  T* data(const at::Tensor& tensor) const {
    if (!tensor.defined()) return nullptr;
    if (tensor.device() != device_ || !tensor.is_contiguous())
      throw Error("a kernel on {} needs contiguous tensors there", device_.str());
    return tensor.data_ptr<T>();
  }

  template <typename Kernel>
  void operator()(const Kernel& kernel, int64_t items) const {
    constexpr int64_t kItemsPerTask = 4096;
    if (items == 0) return;
    if (device_.is_cuda()) return launch_on_gpu(kernel, items, device_.index());
    at::parallel_for(0, items, kItemsPerTask,
                     [&](int64_t begin, int64_t end) { run_on_host(kernel, begin, end); });
  }

 private:
  at::Device device_;
};

/// Calls `visit.operator()<T, N>()` with the C++ type of `x` and the widest pack that divides
/// `run`. Tensors start on a pack's boundary, so whole rows of them do too.
template <typename Visit>
void with_packs(const at::Tensor& x, int64_t run, Visit visit) {
  const auto with_type = [&]<typename T>() {
    run % kWide == 0 ? visit.template operator()<T, kWide>() : visit.template operator()<T, 1>();
  };
  x.scalar_type() == at::kBFloat16 ? with_type.template operator()<c10::BFloat16>()
                                   : with_type.template operator()<float>();
}

}  // namespace modex::kernels
