#pragma once

#include <ATen/Parallel.h>
#include <ATen/core/Tensor.h>

#include "core/error.h"
#include "kernels/cpu/isa.h"
#include "kernels/cpu/scratch.h"
#include "kernels/cuda/gpu.h"

// A kernel is a struct whose call does one item of work, on one thread or on one warp. So one text
// is both a CUDA kernel and a loop on the host, where it can be tested without a card.
namespace modex::kernels {

/// What this thread has queued on devices outside of libtorch's operations.
inline int64_t& launches() {
  thread_local int64_t count = 0;
  return count;
}
inline void count_launch(at::Device device) { launches() += device.is_cpu() ? 0 : 1; }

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

  /// Calls `kernel(item)`.
  template <typename Kernel>
  void operator()(const Kernel& kernel, int64_t items) const {
    constexpr int64_t kItemsPerTask = 4096;
    if (items == 0) return;
    count_launch(device_);
    if (device_.is_cuda()) return launch_on_gpu(kernel, items, device_.index());
    if constexpr (Atomic<Kernel>) {
      for (int64_t item = 0; item < items; ++item) kernel(item);
    } else {
      at::parallel_for(0, items, kItemsPerTask, [&](int64_t begin, int64_t end) {
        cpu::vectorized([=](auto /*simd*/) {
#pragma omp simd
          for (int64_t item = begin; item < end; ++item) kernel(item);
        });
      });
    }
  }

  /// Calls `kernel(item, warp)`, with so many floats of scratch. The host's threads take at least
  /// `per_task` items each.
  template <typename Kernel>
  void warps(const Kernel& kernel, int64_t items, int64_t scratch = 0,
             int64_t per_task = 32) const {
    if (items == 0) return;
    count_launch(device_);
    if (device_.is_cuda()) return launch_warps_on_gpu(kernel, items, scratch, device_.index());
    at::parallel_for(0, items, Atomic<Kernel> ? items : per_task, [&](int64_t begin, int64_t end) {
      thread_local cpu::Scratch room;
      cpu::vectorized([=, warp = HostWarp{room.floats(scratch)}](auto /*simd*/) {
        for (int64_t item = begin; item < end; ++item) kernel(item, warp);
      });
    });
  }

 private:
  at::Device device_;
};

/// Calls `visit.operator()<T>()` with the C++ type of `x`.
template <typename Visit>
void with_type(const at::Tensor& x, Visit visit) {
  x.scalar_type() == at::kBFloat16 ? visit.template operator()<c10::BFloat16>()
                                   : visit.template operator()<float>();
}

/// Calls `visit.operator()<T, N>()` with the C++ type of `x` and the widest pack that divides
/// `run`. Tensors start on a pack's boundary, so whole rows of them do too.
template <typename Visit>
void with_packs(const at::Tensor& x, int64_t run, Visit visit) {
  with_type(x, [&]<typename T>() {
    run % kWide == 0 ? visit.template operator()<T, kWide>() : visit.template operator()<T, 1>();
  });
}

}  // namespace modex::kernels
