#pragma once

#include "kernels/dropout_mask.h"
#include "kernels/tensors.h"
#include "nn/packing.h"
#include "nn/tape.h"

// Self-attention within each packed sequence: [tokens, 3 * width] of queries, keys and values, to
// [tokens, width]. The dropout mask's column for key j in head h is j * heads + h.
namespace modex {

/// For fp32 on the CPU, where it keeps one head of one sequence in the cache at a time.
at::Tensor cpu_attention(const Tape& tape, const at::Tensor& qkv, const PackingPtr& packing,
                         int64_t heads, const DropoutMask& mask);

/// For any device and precision.
at::Tensor portable_attention(const Tape& tape, const at::Tensor& qkv, const PackingPtr& packing,
                              int64_t heads, const DropoutMask& mask);

inline at::Tensor attention(const Tape& tape, const at::Tensor& qkv, const PackingPtr& packing,
                            int64_t heads, const DropoutMask& mask) {
  return (is_cpu_fp32(qkv) ? cpu_attention : portable_attention)(tape, qkv, packing, heads, mask);
}

}  // namespace modex
