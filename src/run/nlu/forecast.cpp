#include "run/nlu/forecast.h"

#include <algorithm>

#include "config/schedule.h"
#include "infer/nlu/sharded_model.h"
#include "train/nlu/initialization.h"
#include "train/nlu/partition.h"

namespace modex {
namespace {

constexpr int64_t kMostStepsOfAnEpoch = 1000;

/// Sequences, as attention sees them.
struct Rows {
  int64_t tokens = 0;
  int64_t pairs = 0;

  void add(const Example& example, int64_t times = 1) {
    tokens += times * std::ssize(example.ids);
    pairs += times * std::ssize(example.ids) * std::ssize(example.ids);
  }
};

template <typename Range, typename Amount>
double largest_over_mean(const Range& items, Amount amount) {
  double total = 0;
  double largest = 0;
  for (const auto& item : items) {
    const auto value = static_cast<double>(std::invoke(amount, item));
    total += value;
    largest = std::max(largest, value);
  }
  return total > 0 ? largest * static_cast<double>(items.size()) / total : 1;
}

class Forecaster {
 public:
  Forecaster(const NluSpec& spec, const Placement& placement, at::ScalarType precision)
      : spec_(&spec),
        placement_(&placement),
        precision_(precision),
        number_bytes_(static_cast<int64_t>(at::elementSize(precision))),
        network_(spec, registry_) {
    sums_.ranks.resize(placement.ranks());
  }

  void add_step(const std::vector<RankBatch>& shares) {
    ++sums_.steps;
    std::vector<int64_t> shared_tokens(shares.size(), 0);
    for (int rank = 0; rank < placement_->ranks(); ++rank) {
      for (const MicroBatch& micro : shares[rank].micro_batches)
        shared_tokens[rank] += add_micro_batch(rank, micro);
      sums_.ranks[rank].shared_tokens += static_cast<double>(shared_tokens[rank]);
    }
    sums_.shared_imbalance =
        std::max(sums_.shared_imbalance, largest_over_mean(shared_tokens, std::identity{}));
    sums_.reduction_bytes += static_cast<double>(reduction_bytes(shares[0].used_branches));
  }

  Forecast result() const {
    Forecast means = sums_;
    const auto steps = static_cast<double>(sums_.steps);
    for (int number = 0; number < placement_->ranks(); ++number) {
      Forecast::Rank& rank = means.ranks[number];
      rank.node = placement_->node_of(number);
      rank.replica = placement_->replica_of(number);
      rank.experts = experts_held_by(*spec_, *placement_, number);
      rank.snapshot_bytes = registry_.snapshot_bytes(*placement_, number);
      rank.state_bytes = registry_.state_bytes(*placement_, number, precision_);
      rank.shared_tokens /= steps;
      rank.expert_tokens /= steps;
      means.exchange_bytes += rank.exchange_bytes /= steps;
    }
    means.exchange_bytes_between_nodes /= steps;
    means.reduction_bytes /= steps;
    means.expert_imbalance = largest_over_mean(means.ranks, &Forecast::Rank::expert_tokens);
    means.parameters = registry_.parameter_count();
    means.footprint = footprint_of(*spec_, registry_);
    means.model_bytes = means.parameters * kFloatBytes;
    for (const Unit& unit : registry_.units())
      means.checkpoint_bytes += unit.parameter_count() * kFloatBytes * (unit.trainable ? 3 : 1);
    return means;
  }

 private:
  static constexpr int64_t kFloatBytes = sizeof(float);

  /// Returns its tokens in the shared layers.
  int64_t add_micro_batch(int rank, const MicroBatch& micro) {
    const std::vector<int>& members = placement_->members(placement_->replica_of(rank));
    Rows trunk;
    Rows branch;
    int64_t expert_tokens = 0;
    for (const Example& example : micro.examples) trunk.add(example);
    for (size_t member = 0; member < members.size(); ++member) {
      for (const auto& [example, own] : micro.arrivals[member]) {
        branch.add(example, std::ssize(example.foreign_branches) + (own ? 1 : 0));
        add_round_trips(rank, members[member], std::ssize(example.ids));
      }
      const size_t branches = network_.branches().size();
      const int64_t tokens =
          expert_tokens_at(*spec_, network_.branches(), *placement_, rank,
                           std::span(micro.demand).subspan(member * branches, branches));
      expert_tokens += tokens;
      // There and back in each layer, or around a whole encoder, and their gradients too.
      add_round_trips(rank, members[member],
                      tokens * 2 * (spec_->whole_encoders ? 1 : spec_->expert_layers()));
    }
    Forecast::Rank& sums = sums_.ranks[rank];
    sums.expert_tokens += static_cast<double>(expert_tokens);
    sums.activation_bytes =
        std::max(sums.activation_bytes, activation_bytes(trunk, branch, expert_tokens));
    return trunk.tokens;
  }

  void add_round_trips(int rank, int other, int64_t tokens) {
    if (rank == other) return;
    const auto bytes = static_cast<double>(tokens * spec_->encoder.width * number_bytes_);
    sums_.ranks[rank].exchange_bytes += bytes;
    sums_.ranks[other].exchange_bytes += bytes;
    if (placement_->node_of(rank) != placement_->node_of(other))
      sums_.exchange_bytes_between_nodes += 2 * bytes;
  }

  /// What the backward pass keeps of each layer, and one layer's gradients at work.
  int64_t activation_bytes(Rows trunk, Rows branch, int64_t expert_tokens) const {
    const EncoderShape& shape = spec_->encoder;
    const auto layer = [&](Rows rows, int64_t network_tokens) {
      return (((rows.tokens * 7 * shape.width) +
               (network_tokens * (shape.width + (2 * shape.inner_width)))) *
              number_bytes_) +
             (rows.pairs * shape.heads * kFloatBytes);
    };
    const int64_t shared = layer(trunk, trunk.tokens);
    const int64_t deltas = expert_tokens * (shape.width + (2 * spec_->expert_rank)) * number_bytes_;
    const int64_t upper = spec_->expert_rank > 0 ? layer(branch, branch.tokens) + deltas
                                                 : layer(branch, expert_tokens);
    const int64_t expert = spec_->has_experts() ? upper : 0;
    return (spec_->shared_layers * shared) + (spec_->expert_layers() * expert) +
           std::max(shared, expert);
  }

  int64_t reduction_bytes(std::span<const uint8_t> used_branches) const {
    if (placement_->ranks() == 1) return 0;
    const int64_t copies = placement_->replicas() > 1 ? placement_->replicas() : 0;
    int64_t bytes = placement_->ranks() * int64_t{2 * sizeof(double)};  // The loss and the norm.
    for (const Unit& unit : registry_.units()) {
      if (!unit.trainable || (unit.expert() && !unit.used_by(used_branches))) continue;
      bytes += unit.padded_size() * kFloatBytes * (unit.expert() ? copies : placement_->ranks());
    }
    return bytes;
  }

  const NluSpec* spec_;
  const Placement* placement_;
  at::ScalarType precision_;
  int64_t number_bytes_;
  UnitRegistry registry_;
  NluModel network_;
  Forecast sums_;
};

}  // namespace

Forecast forecast(RunConfig config, Cluster cluster, int64_t steps) {
  const auto alone = make_local_communicator();
  NluCorpus corpus(config.data, alone->channel());
  config.train = with_schedule(config.train, corpus.summary.rows[Split::kTrain]);
  const NluInitialization initialization = find_initialization(config, corpus, Weights::kNotNeeded);
  const BatchPartition partition = BatchPartition::of(config, initialization.model.spec);
  std::vector<int> nodes(cluster.ranks);
  for (int rank = 0; rank < cluster.ranks; ++rank) nodes[rank] = rank / cluster.ranks_per_node;
  const Placement placement(initialization.model.spec.expert_loads(), cluster.ranks,
                            config.parallel.replicas, nodes);

  const auto tokenizer = make_tokenizer(initialization.model.tokenizer);
  BatchMaker batches(config, initialization.model.spec, *tokenizer,
                     corpus.summary.rows[Split::kTrain]);
  if (steps == 0) steps = std::min(batches.steps_per_epoch(), kMostStepsOfAnEpoch);
  Forecaster forecaster(initialization.model.spec, placement, scalar_type_of(config.precision));
  const auto partition_all = [&](const NluStore& store) {
    for (int64_t step = 0; step < steps; ++step) {
      forecaster.add_step(partition_batch(batches.make(store, step), placement, partition));
    }
  };
  corpus.service.submit(partition_all).get();
  return forecaster.result();
}

}  // namespace modex
