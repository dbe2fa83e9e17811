#pragma once

#include <cstdint>
#include <memory>

#include "parallel/communicator.h"

namespace modex {

/// What one rank has handed to its collectives.
struct Traffic {
  /// Sent to other ranks by all-to-alls.
  int64_t exchanged_bytes = 0;
  /// The size of the tensors summed with other ranks'.
  int64_t reduced_bytes = 0;
};

/// The same group, counting what passes through it and through the groups split from it.
/// `traffic` must outlive them all.
std::unique_ptr<Communicator> meter(std::unique_ptr<Communicator> group, Traffic& traffic);

}  // namespace modex
