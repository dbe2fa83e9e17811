#pragma once

#include "kernels/dropout_mask.h"
#include "nn/packing.h"
#include "nn/tape.h"

namespace modex {

/// Self-attention within each packed sequence: [tokens, 3 * width] of queries, keys and values, to
/// [tokens, width]. The dropout mask's column for key j in head h is j * heads + h.
at::Tensor attention(const Tape& tape, const at::Tensor& qkv, const PackingPtr& packing,
                     int64_t heads, const DropoutMask& mask);

}  // namespace modex
