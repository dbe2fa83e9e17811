#include "parallel/layout.h"

namespace modex {

Layout::Layout(Communicator& world, Placement placement)
    : world_(&world),
      placement_(std::move(placement)),
      group_(world.split(replica())),
      network_(placement_.nodes() > 1 ? world.split(0) : nullptr) {}

}  // namespace modex
