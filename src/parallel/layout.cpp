#include "parallel/layout.h"

namespace modex {

Layout::Layout(Communicator& world, std::span<const int64_t> expert_loads, int replicas)
    : world_(&world),
      placement_(expert_loads, world.size(), replicas),
      replica_(placement_.replica_of(world.rank())),
      group_(world.split(replica_)) {
  for (int expert = 0; replicas > 1 && expert < placement_.experts(); ++expert) {
    auto& copies = copies_[placement_.owners(expert)];
    if (!copies) copies = world.split(holds(expert) ? 1 : 0);
  }
}

}  // namespace modex
