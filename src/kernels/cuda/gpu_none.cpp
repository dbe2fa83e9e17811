#include "core/error.h"
#include "kernels/cuda/gpu.h"

namespace modex::kernels {

template <typename Kernel>
void launch_on_gpu(const Kernel& /*kernel*/, int64_t /*items*/, int /*gpu*/) {
  throw Error("this build of modex has no CUDA");
}

template <typename Kernel>
void launch_warps_on_gpu(const Kernel& /*kernel*/, int64_t /*items*/, int64_t /*scratch*/,
                         int /*gpu*/) {
  throw Error("this build of modex has no CUDA");
}

MODEX_GPU_KERNELS

void add_product_on_gpu(const MixedProduct& /*product*/, int /*gpu*/) {
  throw Error("this build of modex has no CUDA");
}

int gpu_generation(int /*gpu*/) { throw Error("this build of modex has no CUDA"); }

}  // namespace modex::kernels
