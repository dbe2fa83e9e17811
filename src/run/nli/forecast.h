#pragma once

#include "run/forecast.h"

namespace modex {

/// For a transformer, from the first `steps` batches, or an epoch's if that is 0. It takes every
/// expert to be chosen equally often.
Forecast nli_forecast(RunConfig config, const Cluster& cluster, int64_t steps);

}  // namespace modex
