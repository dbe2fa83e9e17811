#pragma once

#include <cstdint>
#include <span>
#include <vector>

// Within one replica: which of its members hold an expert, and which of those copies takes a row.
namespace modex {

/// For each expert, the members that hold it, in rising order.
using Holders = std::vector<std::vector<int>>;

/// Gives each expert members in proportion to its load, at most `most_copies`. Quiet experts share
/// members, and an expert's copies share a node where they can. `nodes` has each member's.
Holders place_experts(std::span<const int64_t> loads, std::span<const int> nodes, int most_copies);

/// Rows that go to one copy of an expert together.
struct RowBlock {
  static constexpr int kAnywhere = -1;

  int expert = 0;
  /// The member that has them.
  int from = kAnywhere;
  int64_t rows = 0;
};

/// The member that takes each block. One that holds the expert keeps its own. The rest even out
/// the members' rows, and stay on their node if that costs little.
std::vector<int> choose_copies(const Holders& holders, std::span<const int> nodes,
                               std::span<const RowBlock> blocks);

}  // namespace modex
