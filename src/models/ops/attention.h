#pragma once

#include "models/ops/dropout.h"

// Self-attention within each packed sequence: [tokens, 3 * width] of queries, keys and values, to
// [tokens, width]. The dropout mask's column for key j in head h is j * heads + h.
namespace modex {

/// For the CPU, where utterances are too short for matrix products to pay.
at::Tensor packed_attention(const Pass& pass, const at::Tensor& qkv, const PackingPtr& packing,
                            int64_t heads, const DropoutMask& mask);

/// For any device. It pads, but only inside this one operation.
at::Tensor padded_attention(const Pass& pass, const at::Tensor& qkv, const PackingPtr& packing,
                            int64_t heads, const DropoutMask& mask);

inline at::Tensor attention(const Pass& pass, const at::Tensor& qkv, const PackingPtr& packing,
                            int64_t heads, const DropoutMask& mask) {
  return (qkv.is_cpu() ? packed_attention : padded_attention)(pass, qkv, packing, heads, mask);
}

}  // namespace modex
