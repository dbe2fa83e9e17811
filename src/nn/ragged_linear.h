#pragma once

#include <vector>

#include "nn/linear.h"

namespace modex {

/// The next `rows` rows go through `linear`, or through nothing if that is null.
struct RaggedGroup {
  const Linear* linear = nullptr;
  int64_t rows = 0;
};

/// Runs consecutive rows of x through small fp32 maps, all in one launch. The groups must cover
/// every row. The logits are fp32, and minus infinity past a map's own outputs.
at::Tensor ragged_linear(const Tape& tape, const at::Tensor& x,
                         const std::vector<RaggedGroup>& groups, int64_t width,
                         bool x_learns = true);

}  // namespace modex
