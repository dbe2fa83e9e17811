#pragma once

#include <map>
#include <memory>
#include <vector>

#include "parallel/communicator.h"
#include "parallel/placement.h"

namespace modex {

/// A placement as one rank sees it, with the groups that it calls for. Built by all ranks together.
class Layout {
 public:
  Layout(Communicator& world, std::span<const int64_t> expert_loads, int replicas,
         std::span<const int> nodes = {});

  const Placement& placement() const { return placement_; }
  Communicator& world() const { return *world_; }
  /// This rank's replica: the ranks that it exchanges tokens with.
  Communicator& group() const { return *group_; }
  /// The ranks that hold a copy of `expert`. Only for an expert held here, with several replicas.
  Communicator& copies(int expert) const { return *copies_.at(placement_.owners(expert)); }

  /// The world ranks of `group()`.
  const std::vector<int>& members() const { return placement_.members(replica_); }
  /// The member of `group()` that holds `expert`.
  int owner(int expert) const { return placement_.member_of(placement_.owners(expert)[replica_]); }
  bool holds(int expert) const { return owner(expert) == group_->rank(); }

 private:
  Communicator* world_;
  Placement placement_;
  int replica_;
  std::unique_ptr<Communicator> group_;
  std::map<std::vector<int>, std::unique_ptr<Communicator>> copies_;
};

}  // namespace modex
