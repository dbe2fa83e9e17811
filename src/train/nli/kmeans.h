#pragma once

#include "core/random.h"
#include "models/nli/nearest.h"
#include "parallel/channel.h"

namespace modex {

/// The centroids of the best of several k-means++ starts. Each rank has a part of the points, of
/// which its first is number `first` in all. Sums are exact, so any split gives the same result.
Points kmeans(const Points& own, int64_t first, int clusters, Random random, Channel& channel);

}  // namespace modex
