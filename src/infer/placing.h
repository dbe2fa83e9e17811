#pragma once

#include <vector>

#include "nn/units.h"
#include "parallel/device_context.h"

namespace modex {

/// What a model's experts have to do.
struct ExpertWork {
  /// By expert, in any unit.
  std::vector<int64_t> loads;
  bool trains = false;
  /// What a step's tokens would send if each were on another node than its expert.
  double token_bytes = 0;
};

/// The placement that sends the fewest bytes between nodes, among those that leave a rank's memory
/// room to work in. If none does, it has the least state. `context.world` is not used.
Placement choose_placement(const ExpertWork& work, const UnitRegistry& registry,
                           const DeviceContext& context, int ranks);

/// Throws an Error if this node's memory cannot hold its ranks' state. Returns whether it can also
/// hold the copies that a background save makes.
bool check_host_memory(const UnitRegistry& registry, const Placement& placement,
                       const DeviceContext& context);

}  // namespace modex
