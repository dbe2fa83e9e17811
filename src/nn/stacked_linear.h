#pragma once

#include <vector>

#include "nn/linear.h"

// Runs all of a rank's experts in one grouped matrix product. On a GPU, a product per expert would
// be too small to fill the card, and would cost more to launch than to run.
namespace modex {

/// Which consecutive rows belong to which map, in the forms that the grouped product takes.
struct RowStack {
  /// A map may have no rows, but some map must.
  RowStack(const std::vector<int64_t>& rows_per_map, const at::TensorOptions& like);

  at::Tensor ends;        // [maps] int32
  at::Tensor membership;  // [maps, rows]: ones and zeros
  at::Tensor idle;        // [maps, 1, 1] bool, or undefined when every map has rows
};

/// Whether the device has a fused grouped product for x, and the maps suit it: alike, evenly spaced
/// in memory, and all learning or none.
bool can_stack(const at::Tensor& x, const std::vector<Linear>& maps);

/// As `grouped_linear`.
at::Tensor stacked_linear(const Tape& tape, const at::Tensor& x, const std::vector<Linear>& maps,
                          const RowStack& rows);

}  // namespace modex
