#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace modex {

/// Assigns items heaviest first, each to the lightest bin, and returns each item's bin.
std::vector<int> balance(std::span<const int64_t> weights, int bins);

/// As `balance`, but an item goes to its home bin while that leaves the bin at most at the mean.
std::vector<int> balance_near_homes(std::span<const int64_t> weights, std::span<const int> homes,
                                    int bins);

/// Which rank holds which expert. The ranks form `replicas` groups, and each group holds every
/// expert once. A rank may hold none. Groups are cut along nodes: with at least as many groups as
/// nodes none leaves its node, and with fewer each is made of whole nodes.
class Placement {
 public:
  /// `nodes` names each rank's node. Without it, all ranks share one.
  Placement(std::span<const int64_t> expert_loads, int ranks, int replicas,
            std::span<const int> nodes = {});

  int experts() const { return static_cast<int>(owners_.size()); }
  int ranks() const { return static_cast<int>(positions_.size()); }
  int replicas() const { return static_cast<int>(members_.size()); }
  int node_of(int rank) const { return positions_[rank].node; }
  int replica_of(int rank) const { return positions_[rank].replica; }
  /// A group's ranks, in rising order.
  const std::vector<int>& members(int replica) const { return members_[replica]; }
  /// A rank's place in its group's `members`.
  int member_of(int rank) const { return positions_[rank].member; }
  /// The rank that holds `expert` in each replica.
  const std::vector<int>& owners(int expert) const { return owners_[expert]; }
  bool holds(int rank, int expert) const { return owners_[expert][replica_of(rank)] == rank; }

 private:
  struct RankPosition {
    int node = 0;
    int replica = 0;
    int member = 0;
  };

  std::vector<RankPosition> positions_;
  std::vector<std::vector<int>> members_;
  std::vector<std::vector<int>> owners_;
};

}  // namespace modex
