#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "parallel/copies.h"

namespace modex {

/// Assigns items heaviest first, each to the lightest bin, and returns each item's bin.
std::vector<int> balance(std::span<const int64_t> weights, int bins);

/// As `balance`, but an item goes to its home bin while that leaves the bin at most at the mean.
std::vector<int> balance_near_homes(std::span<const int64_t> weights, std::span<const int> homes,
                                    int bins);

/// Which ranks hold which expert. The ranks form `replicas` groups, and each group holds every
/// expert at least once. A rank may hold none. Groups are cut along nodes: with at least as many
/// groups as nodes none leaves its node, and with fewer each is made of whole nodes.
class Placement {
 public:
  static constexpr int kAnyCopies = std::numeric_limits<int>::max();

  /// `nodes` names each rank's node. Without it, all ranks share one. `most_copies` bounds an
  /// expert's copies within a group.
  Placement(std::span<const int64_t> expert_loads, int ranks, int replicas,
            std::span<const int> nodes = {}, int most_copies = kAnyCopies);

  int experts() const { return static_cast<int>(holders_.size()); }
  int ranks() const { return static_cast<int>(positions_.size()); }
  int replicas() const { return static_cast<int>(replicas_.size()); }
  int nodes() const { return nodes_; }
  int node_of(int rank) const { return positions_[rank].node; }
  int replica_of(int rank) const { return positions_[rank].replica; }
  /// A group's ranks, in rising order.
  const std::vector<int>& members(int replica) const { return replicas_[replica].members; }
  /// A rank's place in its group's `members`.
  int member_of(int rank) const { return positions_[rank].member; }
  /// The ranks of all groups that hold `expert`, in rising order.
  const std::vector<int>& holders(int expert) const { return holders_[expert]; }
  bool holds(int rank, int expert) const;

  /// The member of a group that takes each block.
  std::vector<int> route(int replica, std::span<const RowBlock> blocks) const {
    return choose_copies(replicas_[replica].holders, replicas_[replica].nodes, blocks);
  }

  /// Rows on their way from one member to another, or to itself.
  struct Flow {
    RowBlock block;
    int to = 0;
  };
  /// `demand[member * experts + expert]` counts the rows that a member of a group has for an
  /// expert. Those all go to one copy, so no utterance is cut. In that order, and none is empty.
  std::vector<Flow> flows(int replica, std::span<const int64_t> demand) const;

 private:
  struct RankPosition {
    int node = 0;
    int replica = 0;
    int member = 0;
  };
  struct Replica {
    std::vector<int> members;
    /// By member.
    std::vector<int> nodes;
    Holders holders;
  };

  std::vector<RankPosition> positions_;
  std::vector<Replica> replicas_;
  std::vector<std::vector<int>> holders_;
  int nodes_ = 0;
};

}  // namespace modex
