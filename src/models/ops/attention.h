#pragma once

#include "core/tensors.h"
#include "kernels/dropout_mask.h"
#include "models/ops/packing.h"
#include "models/ops/pass.h"

// Self-attention within each packed sequence: [tokens, 3 * width] of queries, keys and values, to
// [tokens, width]. The dropout mask's column for key j in head h is j * heads + h.
namespace modex {

/// For fp32 on the CPU, where it keeps one head of one sequence in the cache at a time.
at::Tensor cpu_attention(const Pass& pass, const at::Tensor& qkv, const PackingPtr& packing,
                         int64_t heads, const DropoutMask& mask);

/// For any device and precision.
at::Tensor portable_attention(const Pass& pass, const at::Tensor& qkv, const PackingPtr& packing,
                              int64_t heads, const DropoutMask& mask);

inline at::Tensor attention(const Pass& pass, const at::Tensor& qkv, const PackingPtr& packing,
                            int64_t heads, const DropoutMask& mask) {
  return (is_cpu_fp32(qkv) ? cpu_attention : portable_attention)(pass, qkv, packing, heads, mask);
}

}  // namespace modex
