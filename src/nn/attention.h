#pragma once

#include "kernels/dropout_mask.h"
#include "nn/packing.h"
#include "nn/tape.h"

namespace modex {

/// What attention knows of its tokens' positions. By default, nothing.
struct AttentionPositions {
  /// [RelativeBias::kBuckets, heads] fp32, which is added to the scores. It gets no gradient.
  at::Tensor bias;
  /// How many tokens to each side a token sees, or 0 for all.
  int64_t window = 0;
  /// Above 0, the queries and keys are rotated with this base, in place.
  double rotary_theta = 0;
};

/// Self-attention within each packed sequence: [tokens, 3 * width] of queries, keys and values, to
/// [tokens, width]. The dropout mask's column for key j in head h is j * heads + h.
at::Tensor attention(const Tape& tape, const at::Tensor& qkv, const PackingPtr& packing,
                     int64_t heads, const DropoutMask& mask,
                     const AttentionPositions& positions = {});

}  // namespace modex
