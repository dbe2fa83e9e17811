#include "infer/placing.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "core/error.h"
#include "core/format.h"
#include "core/memory.h"

namespace modex {

Placement choose_placement(const ExpertWork& work, const UnitRegistry& registry,
                           const DeviceContext& context, int ranks) {
  constexpr int kAuto = ParallelConfig::kAuto;
  const auto nodes = std::max<int>(
      1, static_cast<int>(std::set(context.nodes.begin(), context.nodes.end()).size()));
  std::vector<int> replica_counts = {context.replicas == kAuto ? 1 : context.replicas};
  while (context.replicas == kAuto && work.trains && replica_counts.back() < nodes)
    replica_counts.push_back(std::min(2 * replica_counts.back(), nodes));
  const std::vector<int> copy_limits =
      context.copies == kAuto ? std::vector{Placement::kAnyCopies, 1} : std::vector{context.copies};

  // A third is left for activations and the libraries.
  const int64_t room = context.rank_memory_bytes / 3 * 2;
  // Memory comes first, then balance, then bytes.
  using Cost = std::tuple<int64_t, bool, double>;
  std::vector<std::pair<Cost, Placement>> candidates;
  for (const int most_copies : copy_limits) {
    for (const int replicas : replica_counts) {
      Placement placement(work.loads, ranks, replicas, context.nodes, most_copies);
      const std::vector<Bucket> buckets =
          plan_buckets(registry.units(), placement, context.bucket_bytes);
      double bytes = work.token_bytes * std::max(0.0, 1 - (static_cast<double>(replicas) / nodes));
      for (const Bucket& bucket : buckets)
        bytes += static_cast<double>(2 * sizeof(float) * bucket.sharding.numbers_between_nodes());
      const int64_t state =
          std::ranges::max(registry.state_bytes(placement, buckets, context.precision));
      candidates.emplace_back(
          Cost(std::max(state, room), most_copies != copy_limits.front(), bytes),
          std::move(placement));
    }
  }
  return std::ranges::min_element(candidates, {}, &std::pair<Cost, Placement>::first)->second;
}

// Linux grants more memory than it has, and then kills the job without a word.
bool check_host_memory(const UnitRegistry& registry, const Placement& placement,
                       const DeviceContext& context) {
  const std::vector<int64_t> state = registry.state_bytes(
      placement, plan_buckets(registry.units(), placement, context.bucket_bytes),
      context.precision);
  int64_t bytes = 0;
  int64_t snapshots = 0;
  for (int rank = 0; rank < placement.ranks(); ++rank) {
    if (placement.node_of(rank) != placement.node_of(context.world->rank())) continue;
    if (context.device.is_cpu()) bytes += state[rank];
    snapshots += registry.snapshot_bytes(placement, rank);
  }
  // A third is left for activations and the libraries.
  if (bytes <= context.node_memory_bytes)
    return bytes + snapshots <= context.node_memory_bytes / 3 * 2;
  throw Error(
      "out of memory: the model's state takes {} on this node, which has {}; lower "
      "parallel.replicas or the ranks per node, or use more nodes or a smaller model.encoder",
      bytes_text(static_cast<double>(bytes)),
      bytes_text(static_cast<double>(context.node_memory_bytes)));
}

}  // namespace modex
