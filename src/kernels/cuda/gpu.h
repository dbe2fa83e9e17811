#pragma once

#include <cstdint>

#include "kernels/adamw.h"
#include "kernels/attention.h"
#include "kernels/dropout.h"
#include "kernels/segments.h"

// Defined by gpu_cuda.cu, or by gpu_none.cpp in a build without CUDA.
namespace modex::kernels {

/// Queues `kernel(i)` for each i below `items` on the GPU's current stream.
template <typename Kernel>
void launch_on_gpu(const Kernel& kernel, int64_t items, int gpu);

/// The major number of a GPU's compute capability: 9 for an H100.
int gpu_generation(int gpu);

// NOLINTBEGIN(bugprone-macro-parentheses)
#define MODEX_GPU_KERNEL(...) template void launch_on_gpu(const __VA_ARGS__&, int64_t, int);
#define MODEX_PACKED_GPU_KERNEL(Kernel)      \
  MODEX_GPU_KERNEL(Kernel<float, 1>)         \
  MODEX_GPU_KERNEL(Kernel<float, kWide>)     \
  MODEX_GPU_KERNEL(Kernel<c10::BFloat16, 1>) \
  MODEX_GPU_KERNEL(Kernel<c10::BFloat16, kWide>)
// NOLINTEND(bugprone-macro-parentheses)

/// Instantiates `launch_on_gpu` for every kernel.
#define MODEX_GPU_KERNELS                      \
  MODEX_GPU_KERNEL(AdamW<float>)               \
  MODEX_GPU_KERNEL(AdamW<c10::BFloat16>)       \
  MODEX_GPU_KERNEL(SquareSegments)             \
  MODEX_GPU_KERNEL(UpdateSegments)             \
  MODEX_GPU_KERNEL(RefreshSegments)            \
  MODEX_PACKED_GPU_KERNEL(Dropout)             \
  MODEX_PACKED_GPU_KERNEL(AttentionWeights)    \
  MODEX_PACKED_GPU_KERNEL(AttentionOutput)     \
  MODEX_PACKED_GPU_KERNEL(AttentionScoreGrads) \
  MODEX_PACKED_GPU_KERNEL(AttentionInputGrads)

}  // namespace modex::kernels
