#include <ATen/cuda/CUDAContextLight.h>
#include <ATen/cuda/Exceptions.h>
#include <c10/cuda/CUDAGuard.h>

#include "kernels/cuda/gpu.h"

namespace modex::kernels {

void add_product_on_gpu(const MixedProduct& product, int gpu) {
  const c10::cuda::CUDAGuard guard(static_cast<c10::DeviceIndex>(gpu));
  const auto operation = [](bool transpose) { return transpose ? CUBLAS_OP_T : CUBLAS_OP_N; };
  const float one = 1;
  // libtorch's handle is on the current stream.
  TORCH_CUDABLAS_CHECK(
      cublasGemmEx(at::cuda::getCurrentCUDABlasHandle(), operation(product.transpose_a),
                   operation(product.transpose_b), product.m, product.n, product.k, &one, product.a,
                   CUDA_R_16BF, product.lda, product.b, CUDA_R_16BF, product.ldb, &one, product.c,
                   CUDA_R_32F, product.ldc, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
}

}  // namespace modex::kernels
