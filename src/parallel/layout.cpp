#include "parallel/layout.h"

namespace modex {

Layout::Layout(Communicator& world, std::span<const int64_t> expert_loads, int replicas,
               std::span<const int> nodes)
    : world_(&world),
      placement_(expert_loads, world.size(), replicas, nodes),
      replica_(placement_.replica_of(world.rank())),
      group_(world.split(replica_)) {
  for (int expert = 0; replicas > 1 && expert < placement_.experts(); ++expert) {
    const auto [copies, is_new] = copies_.try_emplace(placement_.owners(expert));
    if (is_new) copies->second = world.split(holds(expert) ? 0 : Communicator::kNoGroup);
  }
}

}  // namespace modex
