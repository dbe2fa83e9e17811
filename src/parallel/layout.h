#pragma once

#include <memory>
#include <vector>

#include "parallel/communicator.h"
#include "parallel/placement.h"

namespace modex {

/// A placement as one rank sees it, with the groups that it calls for. Built by all ranks together.
/// Tokens, gradients within a node and gradients between nodes each have their own group, so that
/// none queues behind another.
class Layout {
 public:
  Layout(Communicator& world, Placement placement);

  const Placement& placement() const { return placement_; }
  Communicator& world() const { return *world_; }
  /// This rank's replica: the ranks that it exchanges tokens with.
  Communicator& group() const { return *group_; }
  /// All ranks again, for gradients and weights between nodes. Only with several nodes.
  Communicator& network() const { return *network_; }

  int replica() const { return placement_.replica_of(world_->rank()); }
  /// The world ranks of `group()`.
  const std::vector<int>& members() const { return placement_.members(replica()); }
  bool holds(int expert) const { return placement_.holds(world_->rank(), expert); }

 private:
  Communicator* world_;
  Placement placement_;
  std::unique_ptr<Communicator> group_;
  std::unique_ptr<Communicator> network_;
};

}  // namespace modex
