#include "parallel/placement.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "core/error.h"

namespace modex {
namespace {

using Groups = std::vector<std::vector<int>>;

constexpr int kNoBin = -1;

std::vector<size_t> heaviest_first(std::span<const int64_t> weights) {
  std::vector<size_t> order(weights.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](size_t item) { return weights[item]; });
  return order;
}

/// Gives each item that has no bin yet the lightest one.
std::vector<int> fill_lightest(std::span<const int64_t> weights, std::vector<int> bin_of,
                               std::vector<int64_t> totals) {
  for (const size_t item : heaviest_first(weights)) {
    if (bin_of[item] != kNoBin) continue;
    const auto lightest = std::ranges::min_element(totals);
    bin_of[item] = static_cast<int>(lightest - totals.begin());
    *lightest += weights[item];
  }
  return bin_of;
}

Groups join_nodes(const Groups& nodes, int replicas) {
  std::vector<int64_t> sizes(nodes.size());
  std::ranges::transform(nodes, sizes.begin(), [](const auto& node) { return std::ssize(node); });
  const std::vector<int> group_of = balance(sizes, replicas);
  Groups groups(replicas);
  for (size_t node = 0; node < nodes.size(); ++node)
    std::ranges::copy(nodes[node], std::back_inserter(groups[group_of[node]]));
  for (std::vector<int>& group : groups) std::ranges::sort(group);
  return groups;
}

// Each further cut goes where it leaves the largest pieces, since small groups need most memory.
Groups cut_nodes(const Groups& nodes, int replicas) {
  std::vector<size_t> pieces(nodes.size(), 1);
  for (auto made = std::ssize(nodes); made < replicas; ++made) {
    size_t best = 0;
    for (size_t node = 1; node < nodes.size(); ++node) {
      if (nodes[node].size() * (pieces[best] + 1) > nodes[best].size() * (pieces[node] + 1))
        best = node;
    }
    ++pieces[best];
  }
  Groups groups;
  for (size_t node = 0; node < nodes.size(); ++node) {
    const auto cut = [&](size_t piece) {
      return nodes[node].data() + (piece * nodes[node].size() / pieces[node]);
    };
    for (size_t piece = 0; piece < pieces[node]; ++piece)
      groups.emplace_back(cut(piece), cut(piece + 1));
  }
  return groups;
}

}  // namespace

std::vector<int> balance(std::span<const int64_t> weights, int bins) {
  return fill_lightest(weights, std::vector(weights.size(), kNoBin), std::vector<int64_t>(bins, 0));
}

std::vector<int> balance_near_homes(std::span<const int64_t> weights, std::span<const int> homes,
                                    int bins) {
  const int64_t room = (std::reduce(weights.begin(), weights.end()) + bins - 1) / bins;
  std::vector<int64_t> totals(bins, 0);
  std::vector<int> bin_of(weights.size(), kNoBin);
  // What overflows is then light, and so evens the bins out closely.
  for (const size_t item : heaviest_first(weights)) {
    if (totals[homes[item]] + weights[item] > room) continue;
    bin_of[item] = homes[item];
    totals[homes[item]] += weights[item];
  }
  return fill_lightest(weights, std::move(bin_of), std::move(totals));
}

Placement::Placement(std::span<const int64_t> expert_loads, int ranks, int replicas,
                     std::span<const int> nodes, int most_copies)
    : positions_(ranks), holders_(expert_loads.size()) {
  if (replicas < 1 || replicas > ranks) {
    throw InputError("parallel.replicas is {}, but must be from 1 to the number of ranks, {}",
                     replicas, ranks);
  }
  Groups by_node;
  std::map<int, int> node_numbers;
  for (int rank = 0; rank < ranks; ++rank) {
    const auto [entry, is_new] =
        node_numbers.emplace(nodes.empty() ? 0 : nodes[rank], static_cast<int>(by_node.size()));
    if (is_new) by_node.emplace_back();
    positions_[rank].node = entry->second;
    by_node[entry->second].push_back(rank);
  }
  nodes_ = static_cast<int>(by_node.size());

  for (std::vector<int>& members :
       (replicas < nodes_ ? join_nodes : cut_nodes)(by_node, replicas)) {
    Replica group{std::move(members)};
    for (const int rank : group.members) {
      positions_[rank].replica = static_cast<int>(replicas_.size());
      positions_[rank].member = static_cast<int>(group.nodes.size());
      group.nodes.push_back(node_of(rank));
    }
    group.holders = place_experts(expert_loads, group.nodes, most_copies);
    for (int expert = 0; expert < experts(); ++expert) {
      for (const int member : group.holders[expert])
        holders_[expert].push_back(group.members[member]);
    }
    replicas_.push_back(std::move(group));
  }
  for (std::vector<int>& of_expert : holders_) std::ranges::sort(of_expert);
}

bool Placement::holds(int rank, int expert) const {
  return std::ranges::binary_search(holders_[expert], rank);
}

std::vector<Placement::Flow> Placement::flows(int replica, std::span<const int64_t> demand) const {
  std::vector<RowBlock> blocks;
  for (int cell = 0; cell < std::ssize(demand); ++cell) {
    if (demand[cell] > 0) blocks.push_back({cell % experts(), cell / experts(), demand[cell]});
  }
  std::vector<Flow> result;
  for (const int to : route(replica, blocks)) result.push_back({blocks[result.size()], to});
  return result;
}

}  // namespace modex
