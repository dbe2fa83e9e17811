#pragma once

#include <vector>

#include "nn/linear.h"

// Runs all of a rank's experts in one grouped matrix product. On a GPU, a product per expert would
// be too small to fill the card, and would cost more to launch than to run.
namespace modex {

/// Whether the device has a fused grouped product for x, and the maps suit it: alike, evenly spaced
/// in memory, and all learning or none.
bool can_stack(const at::Tensor& x, const std::vector<Linear>& maps);

/// `ends` is [maps] int32 on the device: where each map's rows end. A map may have none, but some
/// map must.
MapsPtr stacked_maps(std::vector<Linear> maps, at::Tensor ends);

}  // namespace modex
