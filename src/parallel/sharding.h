#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "parallel/placement.h"

namespace modex {

/// The numbers of a buffer that one rank sums, updates, and keeps optimizer state for.
struct Slice {
  int rank = 0;
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return end - begin; }
};

/// One rank's messages in one stage of a reduce-scatter. An all-gather sends them backward.
struct Hop {
  struct Sum {
    int64_t begin = 0;
    int64_t end = 0;
    std::vector<int> from;
  };

  /// Each goes to its `rank`.
  std::vector<Slice> sends;
  std::vector<Sum> sums;
};

struct Hops {
  Hop within_node;
  Hop between_nodes;
};

/// How a buffer that several ranks hold is divided among them. Each node sums a number at one of
/// its ranks, and only that sum crosses the network, to the rank whose slice has the number.
class Sharding {
 public:
  /// Slices are multiples of this many numbers, and so is a buffer.
  static constexpr int64_t kLine = 32;

  /// `holders` are in rising order. `sizes` has the length of each one's slice, which may be 0.
  Sharding(const Placement& placement, std::span<const int> holders,
           std::span<const int64_t> sizes);

  /// In the buffer's order, and none is empty.
  const std::vector<Slice>& slices() const { return slices_; }
  /// Only for a holder.
  Hops hops_of(int rank) const;
  /// What a reduce-scatter or an all-gather sends in all, and the part that leaves a node.
  int64_t numbers_sent() const { return size_ * (holders_ - 1); }
  int64_t numbers_between_nodes() const { return size_ * (std::ssize(nodes_) - 1); }

 private:
  struct Place {
    size_t node = 0;
    /// Among the ranks of that node that have a slice.
    size_t turn = 0;
  };

  /// The rank that sums a slice for a node.
  int collector(size_t slice, size_t node) const;

  /// The holders, by node.
  std::vector<std::vector<int>> nodes_;
  std::vector<Slice> slices_;
  std::vector<Place> places_;
  int64_t size_ = 0;
  int64_t holders_;
};

/// Divides `size` numbers, in whole lines, so that `levels` plus the parts are as even as can be.
std::vector<int64_t> level_out(std::span<const int64_t> levels, int64_t size);

}  // namespace modex
