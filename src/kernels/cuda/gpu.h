#pragma once

#include <cstdint>

#include "kernels/adamw.h"
#include "kernels/attention.h"
#include "kernels/blas.h"
#include "kernels/dropout.h"
#include "kernels/epilogue.h"
#include "kernels/gates.h"
#include "kernels/geglu.h"
#include "kernels/heads.h"
#include "kernels/norm.h"
#include "kernels/positions.h"
#include "kernels/ragged.h"
#include "kernels/segments.h"

// Defined by gpu_cuda.cu, or by gpu_none.cpp in a build without CUDA.
namespace modex::kernels {

/// Queues `kernel(i)` for each i below `items` on the GPU's current stream.
template <typename Kernel>
void launch_on_gpu(const Kernel& kernel, int64_t items, int gpu);

/// The same for `kernel(i, warp)`, with `scratch` floats of shared memory for each warp.
template <typename Kernel>
void launch_warps_on_gpu(const Kernel& kernel, int64_t items, int64_t scratch, int gpu);

void add_product_on_gpu(const MixedProduct& product, int gpu);

/// The major number of a GPU's compute capability: 9 for an H100.
int gpu_generation(int gpu);

// NOLINTBEGIN(bugprone-macro-parentheses)
#define MODEX_GPU_KERNEL(...) template void launch_on_gpu(const __VA_ARGS__&, int64_t, int);
#define MODEX_WARP_KERNEL(...) \
  template void launch_warps_on_gpu(const __VA_ARGS__&, int64_t, int64_t, int);
// NOLINTEND(bugprone-macro-parentheses)

#define MODEX_GPU_KERNELS_OF(T)                  \
  MODEX_GPU_KERNEL(ColumnSums<T>)                \
  MODEX_WARP_KERNEL(AttentionForward<T, 1>)      \
  MODEX_WARP_KERNEL(AttentionForward<T, kWide>)  \
  MODEX_WARP_KERNEL(AttentionBackward<T, 1>)     \
  MODEX_WARP_KERNEL(AttentionBackward<T, kWide>) \
  MODEX_WARP_KERNEL(Dropout<T, float>)           \
  MODEX_WARP_KERNEL(Dropout<T, c10::BFloat16>)   \
  MODEX_WARP_KERNEL(Epilogue<T>)                 \
  MODEX_WARP_KERNEL(Gather<T>)                   \
  MODEX_WARP_KERNEL(GatherBackward<T>)           \
  MODEX_WARP_KERNEL(Geglu<T>)                    \
  MODEX_WARP_KERNEL(GegluBackward<T>)            \
  MODEX_WARP_KERNEL(NormForward<T>)              \
  MODEX_WARP_KERNEL(NormBackward<T>)             \
  MODEX_WARP_KERNEL(RaggedForward<T>)            \
  MODEX_WARP_KERNEL(RaggedBackward<T>)           \
  MODEX_WARP_KERNEL(Rotary<T>)                   \
  MODEX_WARP_KERNEL(Scatter<T>)

/// Instantiates the launch of every kernel.
#define MODEX_GPU_KERNELS                             \
  MODEX_GPU_KERNEL(AdamW<float>)                      \
  MODEX_GPU_KERNEL(AdamW<c10::BFloat16>)              \
  MODEX_GPU_KERNEL(SquareSegments)                    \
  MODEX_GPU_KERNEL(UpdateSegments)                    \
  MODEX_GPU_KERNEL(RefreshSegments)                   \
  MODEX_GPU_KERNEL(Choose)                            \
  MODEX_GPU_KERNEL(GroupedWeightGrads<c10::BFloat16>) \
  MODEX_GPU_KERNEL(SettleLoads)                       \
  MODEX_WARP_KERNEL(CrossEntropy)                     \
  MODEX_WARP_KERNEL(MeanPool)                         \
  MODEX_WARP_KERNEL(MeanPoolBackward)                 \
  MODEX_GPU_KERNELS_OF(float)                         \
  MODEX_GPU_KERNELS_OF(c10::BFloat16)

}  // namespace modex::kernels
