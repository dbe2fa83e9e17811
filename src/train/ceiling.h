#pragma once

#include <functional>

#include "infer/sharded_model.h"

namespace modex {

/// The FLOP/s that all ranks together reach on large square matrix products, at their best.
/// They all call it together. `settle` waits for the device.
double gemm_ceiling(const Site& site, const std::function<void()>& settle);

}  // namespace modex
