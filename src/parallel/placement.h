#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace modex {

/// Deals items out heaviest first, each to the lightest bin, and returns each item's bin.
std::vector<int> balance(std::span<const int64_t> weights, int bins);

/// Which rank holds which expert. The ranks form `replicas` consecutive groups, as equal in size
/// as they can be, and each group holds every expert once. A rank may hold none.
class Placement {
 public:
  Placement(std::span<const int64_t> expert_loads, int ranks, int replicas);

  int experts() const { return static_cast<int>(owners_.size()); }
  int replicas() const { return replicas_; }
  int replica_of(int rank) const;
  /// The group `replica` is the ranks from here up to `first_rank(replica + 1)`.
  int first_rank(int replica) const { return replica * ranks_ / replicas_; }
  /// The rank that holds `expert` in each replica.
  const std::vector<int>& owners(int expert) const { return owners_[expert]; }

 private:
  int ranks_;
  int replicas_;
  std::vector<std::vector<int>> owners_;
};

}  // namespace modex
