#pragma once

#include "data/service/service.h"
#include "train/nli/encoded_split.h"

namespace modex {

/// Fits an offline dispatcher's centroids to a sample of the training premises. All ranks
/// call it together.
void fit_clusters(const NliModel& model, NliService& service, EncodedSplit& rows, uint64_t seed);

}  // namespace modex
