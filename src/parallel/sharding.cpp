#include "parallel/sharding.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

namespace modex {

Sharding::Sharding(const Placement& placement, std::span<const int> holders,
                   std::span<const int64_t> sizes)
    : holders_(std::ssize(holders)) {
  std::map<int, Place> next_places;
  std::vector<std::tuple<size_t, size_t, size_t>> order;
  for (size_t i = 0; i < holders.size(); ++i) {
    const auto [entry, is_new] =
        next_places.emplace(placement.node_of(holders[i]), Place{nodes_.size()});
    if (is_new) nodes_.emplace_back();
    Place& place = entry->second;
    nodes_[place.node].push_back(holders[i]);
    if (sizes[i] > 0) order.emplace_back(place.turn++, place.node, i);
  }
  // In this order, the slices that one rank collects lie together and travel as one message.
  std::ranges::sort(order);
  for (const auto& [turn, node, i] : order) {
    slices_.push_back({holders[i], size_, size_ + sizes[i]});
    places_.push_back({node, turn});
    size_ += sizes[i];
  }
}

int Sharding::collector(size_t slice, size_t node) const {
  const Place& place = places_[slice];
  return place.node == node ? slices_[slice].rank : nodes_[node][place.turn % nodes_[node].size()];
}

Hops Sharding::hops_of(int rank) const {
  size_t home = 0;
  while (!std::ranges::binary_search(nodes_.at(home), rank)) ++home;

  Hops hops;
  std::vector<Slice> collected;
  for (size_t i = 0; i < slices_.size(); ++i) {
    const Slice& slice = slices_[i];
    const int here = collector(i, home);
    if (collected.empty() || collected.back().rank != here)
      collected.push_back({here, slice.begin});
    collected.back().end = slice.end;
    if (here != rank || nodes_.size() == 1) continue;
    if (slice.rank != rank) {
      hops.between_nodes.sends.push_back(slice);
      continue;
    }
    hops.between_nodes.sums.push_back({slice.begin, slice.end});
    for (size_t node = 0; node < nodes_.size(); ++node) {
      if (node != home) hops.between_nodes.sums.back().from.push_back(collector(i, node));
    }
  }
  std::vector<int> neighbours = nodes_[home];
  std::erase(neighbours, rank);
  for (const Slice& run : collected) {
    if (run.rank != rank) {
      hops.within_node.sends.push_back(run);
    } else if (!neighbours.empty()) {
      hops.within_node.sums.push_back({run.begin, run.end, neighbours});
    }
  }
  return hops;
}

std::vector<int64_t> level_out(std::span<const int64_t> levels, int64_t size) {
  std::vector<size_t> order(levels.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t i) { return levels[i]; });
  const auto lines_at = [&](size_t place) { return levels[order[place]] / Sharding::kLine; };

  // The lowest `raised` end up level with each other, and no higher than the rest.
  int64_t lines = size / Sharding::kLine;
  int64_t raised = 0;
  do {
    lines += lines_at(raised++);
  } while (raised < std::ssize(order) && lines >= lines_at(raised) * raised);
  std::vector<int64_t> parts(levels.size(), 0);
  for (int64_t place = 0; place < raised; ++place) {
    const int64_t level = (lines / raised) + (place < lines % raised ? 1 : 0);
    parts[order[place]] = (level - lines_at(place)) * Sharding::kLine;
  }
  return parts;
}

}  // namespace modex
