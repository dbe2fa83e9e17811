#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAStream.h>

#include "kernels/cuda/gpu.h"

namespace modex::kernels {
namespace {

constexpr int kThreadsPerBlock = 256;

template <typename Kernel>
__global__ void __launch_bounds__(kThreadsPerBlock) run_items(Kernel kernel, int64_t items) {
  const int64_t item = (static_cast<int64_t>(blockIdx.x) * kThreadsPerBlock) + threadIdx.x;
  if (item < items) kernel(item);
}

}  // namespace

template <typename Kernel>
void launch_on_gpu(const Kernel& kernel, int64_t items, int gpu) {
  const auto blocks = static_cast<unsigned>((items + kThreadsPerBlock - 1) / kThreadsPerBlock);
  const cudaStream_t stream = c10::cuda::getCurrentCUDAStream(static_cast<c10::DeviceIndex>(gpu));
  run_items<<<blocks, kThreadsPerBlock, 0, stream>>>(kernel, items);
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}

MODEX_GPU_KERNELS

int gpu_generation(int gpu) {
  int major = 0;
  C10_CUDA_CHECK(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, gpu));
  return major;
}

}  // namespace modex::kernels
