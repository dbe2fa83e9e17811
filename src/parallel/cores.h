#pragma once

#include <optional>
#include <span>
#include <vector>

#include "parallel/channel.h"

namespace modex {

/// A rank's share of its own `cores`, given those of every rank on the node, its own included.
/// A core that n ranks may use counts 1/n for each. `quota` caps the whole node. At least 1.
int share_of_cores(std::span<const int> cores, std::span<const std::vector<int>> node_cores,
                   std::optional<double> quota);

/// The compute threads that this rank can really keep busy, from the physical cores in its
/// affinity mask and its control group's quota. All ranks of `node` call it together.
int available_threads(Channel& node);

}  // namespace modex
