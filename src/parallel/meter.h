#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "parallel/communicator.h"

namespace modex {

/// What one rank has sent to others.
struct Traffic {
  /// By all-to-alls.
  int64_t exchanged_bytes = 0;
  /// By reduce-scatters and all-gathers, and what it has handed to all-reduces.
  int64_t reduced_bytes = 0;
  // The parts of those that left its node, without the all-reduces.
  int64_t exchanged_bytes_between_nodes = 0;
  int64_t reduced_bytes_between_nodes = 0;
};

/// The same group, counting what passes through it and through the groups split from it.
/// `traffic` must outlive them all. `nodes` names each rank's node; without it, all share one.
std::unique_ptr<Communicator> meter(std::unique_ptr<Communicator> group, Traffic& traffic,
                                    std::vector<int> nodes = {});

}  // namespace modex
