#pragma once

#include "nn/units.h"
#include "train/cost.h"
#include "train/nlu/batches.h"

namespace modex {

/// Forward and backward through the encoder, for all of an example's routes. A minor update reuses
/// the shared layers' output, and only its experts' weights take gradients.
int64_t encoder_flops(const NluSpec& spec, const Example& example, bool minor_update);
int64_t head_flops(const NluSpec& spec, const std::vector<Branch>& branches,
                   const Example& example);

Footprint footprint_of(const NluSpec& spec, const UnitRegistry& registry);

}  // namespace modex
