#pragma once

#include "config/routing.h"
#include "nn/tape.h"

namespace modex {

/// How many encodings wide `pair_features` is.
int64_t feature_blocks(PairFeatures kind);

/// From the rows u of the premises and then v of the hypotheses: [u; v] if `kind` is plain,
/// [u; v; u - v; u * v] if difference, and that with |u - v| if distance.
at::Tensor pair_features(const Tape& tape, const at::Tensor& sentences, PairFeatures kind);

}  // namespace modex
