#pragma once

#include "nn/units.h"
#include "train/nlu/batches.h"

// What a model costs, counted from its sizes. A multiplication and an addition are two operations.
namespace modex {

/// One forward pass of a sequence through whole layers.
int64_t forward_flops(const EncoderShape& shape, int64_t layers, int64_t tokens);
/// Forward and backward through the encoder, for all of an example's routes. A minor update reuses
/// the shared layers' output, and only its experts' weights take gradients.
int64_t encoder_flops(const NluSpec& spec, const Example& example, bool minor_update);
int64_t head_flops(const NluSpec& spec, const std::vector<Branch>& branches,
                   const Example& example);

/// Without any embeddings.
struct Footprint {
  int64_t inference_parameters = 0;
  /// Of an average domain's parameters, without the router, the part that others use too.
  double shared_share = 0;
};
Footprint footprint_of(const NluSpec& spec, const UnitRegistry& registry);

}  // namespace modex
