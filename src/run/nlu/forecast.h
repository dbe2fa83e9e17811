#pragma once

#include "run/forecast.h"

namespace modex {

/// Partitions the first `steps` batches as a run would, or an epoch's if that is 0. It computes
/// nothing, and needs neither ranks nor pretrained weights.
Forecast nlu_forecast(RunConfig config, const Cluster& cluster, int64_t steps);

}  // namespace modex
