#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAStream.h>

#include <algorithm>

#include "kernels/cuda/gpu.h"

namespace modex::kernels {
namespace {

constexpr int kThreadsPerBlock = 256;

template <typename Kernel>
__global__ void __launch_bounds__(kThreadsPerBlock) run_items(Kernel kernel, int64_t items) {
  const int64_t item = (static_cast<int64_t>(blockIdx.x) * kThreadsPerBlock) + threadIdx.x;
  if (item < items) kernel(item);
}

constexpr int kWarpSize = 32;
constexpr int kMostWarpsPerBlock = 4;
/// What a block gets without asking for more.
constexpr int64_t kSharedFloats = (48 << 10) / sizeof(float);

/// As HostWarp.
struct GpuWarp {
  float* scratch;
  int lane;

  template <typename Visit>
  __device__ void for_each(int64_t count, Visit visit) const {
    __syncwarp();  // Some lanes may still be reading what this will write.
#pragma unroll 4
    for (int64_t i = lane; i < count; i += kWarpSize) visit(i);
    __syncwarp();
  }

  template <typename Term>
  __device__ float sum(int64_t count, Term term) const {
    float total = 0;
#pragma unroll 4
    for (int64_t i = lane; i < count; i += kWarpSize) total += term(i);
    for (int distance = kWarpSize / 2; distance > 0; distance /= 2)
      total += __shfl_xor_sync(~0U, total, distance);
    return total;
  }

  template <typename Term>
  __device__ float highest(int64_t count, Term term) const {
    float most = -INFINITY;
    for (int64_t i = lane; i < count; i += kWarpSize) most = fmaxf(most, term(i));
    for (int distance = kWarpSize / 2; distance > 0; distance /= 2)
      most = fmaxf(most, __shfl_xor_sync(~0U, most, distance));
    return most;
  }

  template <typename Action>
  __device__ void once(Action action) const {
    for_each(1, [&](int64_t /*only*/) { action(); });
  }
};

template <typename Kernel>
__global__ void __launch_bounds__(kWarpSize* kMostWarpsPerBlock)
    run_warps(Kernel kernel, int64_t items, int64_t scratch) {
  extern __shared__ float shared[];  // NOLINT(modernize-avoid-c-arrays)
  const int64_t item = (static_cast<int64_t>(blockIdx.x) * blockDim.y) + threadIdx.y;
  if (item < items)
    kernel(item, GpuWarp{shared + (threadIdx.y * scratch), static_cast<int>(threadIdx.x)});
}

cudaStream_t stream_of(int gpu) {
  return c10::cuda::getCurrentCUDAStream(static_cast<c10::DeviceIndex>(gpu));
}

}  // namespace

template <typename Kernel>
void launch_warps_on_gpu(const Kernel& kernel, int64_t items, int64_t scratch, int gpu) {
  TORCH_CHECK(scratch <= kSharedFloats, "the model is too wide for a GPU's shared memory");
  const auto warps = static_cast<unsigned>(
      std::min<int64_t>(kMostWarpsPerBlock, kSharedFloats / std::max<int64_t>(scratch, 1)));
  const auto blocks = static_cast<unsigned>((items + warps - 1) / warps);
  run_warps<<<blocks, dim3(kWarpSize, warps), warps * scratch * sizeof(float), stream_of(gpu)>>>(
      kernel, items, scratch);
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}

template <typename Kernel>
void launch_on_gpu(const Kernel& kernel, int64_t items, int gpu) {
  const auto blocks = static_cast<unsigned>((items + kThreadsPerBlock - 1) / kThreadsPerBlock);
  run_items<<<blocks, kThreadsPerBlock, 0, stream_of(gpu)>>>(kernel, items);
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}

MODEX_GPU_KERNELS

int gpu_generation(int gpu) {
  int major = 0;
  C10_CUDA_CHECK(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, gpu));
  return major;
}

}  // namespace modex::kernels
