#include "infer/nlu/placing.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

namespace modex {
namespace {

/// The data's size, in the units of a branch's load.
struct DataSize {
  explicit DataSize(const NluSpec& spec) {
    for (const Domain& domain : spec.domains) utterances += static_cast<double>(domain.utterances);
    for (const Branch& branch : spec.branches()) tokens += static_cast<double>(branch.load);
  }
  double mean_length() const { return tokens / std::max(utterances, 1.0); }

  double utterances = 0;
  double tokens = 0;
};

/// Each of a domain's utterances also brings it others' examples, which are of the mean length.
std::vector<int64_t> loads_in_training(const NluSpec& spec, double ood_ratio) {
  std::vector<int64_t> loads = spec.expert_loads();
  if (!spec.out_of_domain_label) return loads;
  const double brought = ood_ratio * DataSize(spec).mean_length();
  const std::vector<Branch> branches = spec.branches();
  for (size_t index = 0; index < branches.size(); ++index) {
    const Branch& branch = branches[index];
    const double tokens = brought * static_cast<double>(spec.domains[index].utterances);
    for (int number = 0; number < branch.experts(); ++number) {
      loads[branch.first_expert + number] +=
          std::llround(tokens * spec.copies_per_token(branch) / branch.experts());
    }
  }
  return loads;
}

/// What a step's tokens would send if each were on another node than its expert.
double token_bytes(const NluSpec& spec, const Workload& workload, at::ScalarType precision) {
  if (!spec.has_experts()) return 0;
  const double foreign = spec.out_of_domain_label ? workload.ood_ratio : 0;
  // A real utterance starts at its expert, so only a foreign one moves, and its gradient.
  double trips = 2 * foreign;
  if (workload.exchange == ExchangeKind::kDispatch || !spec.gates.empty()) {
    trips = 4 * (1 + foreign) * static_cast<double>(spec.whole_encoders ? 1 : spec.expert_layers());
  }
  return trips * workload.utterances * DataSize(spec).mean_length() *
         static_cast<double>(spec.encoder.width * at::elementSize(precision));
}

}  // namespace

Placement choose_placement(const NluSpec& spec, const UnitRegistry& registry,
                           const DeviceContext& context, int ranks, const Workload& workload) {
  constexpr int kAuto = ParallelConfig::kAuto;
  const auto nodes = std::max<int>(
      1, static_cast<int>(std::set(context.nodes.begin(), context.nodes.end()).size()));
  std::vector<int> replica_counts = {context.replicas == kAuto ? 1 : context.replicas};
  while (context.replicas == kAuto && workload.utterances > 0 && replica_counts.back() < nodes)
    replica_counts.push_back(std::min(2 * replica_counts.back(), nodes));
  const std::vector<int> copy_limits =
      context.copies == kAuto ? std::vector{Placement::kAnyCopies, 1} : std::vector{context.copies};

  const std::vector<int64_t> loads = loads_in_training(spec, workload.ood_ratio);
  const double tokens = token_bytes(spec, workload, context.precision);
  // A third is left for activations and the libraries.
  const int64_t room = context.rank_memory_bytes / 3 * 2;
  // Memory comes first, then balance, then bytes.
  using Cost = std::tuple<int64_t, bool, double>;
  std::vector<std::pair<Cost, Placement>> candidates;
  for (const int most_copies : copy_limits) {
    for (const int replicas : replica_counts) {
      Placement placement(loads, ranks, replicas, context.nodes, most_copies);
      const std::vector<Bucket> buckets =
          plan_buckets(registry.units(), placement, context.bucket_bytes);
      double bytes = tokens * std::max(0.0, 1 - (static_cast<double>(replicas) / nodes));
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

}  // namespace modex
