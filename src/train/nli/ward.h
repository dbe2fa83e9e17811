#pragma once

#include "models/nli/nearest.h"

namespace modex {

/// The means of the clusters that agglomeration with Ward's linkage leaves. It follows chains of
/// nearest neighbours, so it keeps no matrix of distances: memory is linear in the points, and time
/// quadratic. With fewer points than clusters, the first mean repeats.
Points ward_means(const Points& points, int clusters);

}  // namespace modex
