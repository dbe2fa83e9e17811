#pragma once

#include "models/encoders/shape.h"

// What a model costs, counted from its sizes. A multiplication and an addition are two operations.
namespace modex {

/// One forward pass of a sequence through whole layers.
inline int64_t forward_flops(const EncoderShape& shape, int64_t layers, int64_t tokens) {
  return 2 * tokens * layers *
         ((shape.width * ((4 * shape.width) + (2 * tokens))) +
          shape.network_weights(shape.inner_width));
}

/// Without any embeddings.
struct Footprint {
  int64_t inference_parameters = 0;
  /// Of an average domain's or path's parameters, without a router, the part that others use too.
  double shared_share = 0;
};

}  // namespace modex
