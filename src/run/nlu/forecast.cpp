#include "run/nlu/forecast.h"

#include <algorithm>

#include "config/schedule.h"
#include "infer/nlu/sharded_model.h"
#include "train/nlu/cost.h"
#include "train/nlu/initialization.h"
#include "train/nlu/partition.h"

namespace modex {
namespace {

class NluForecaster {
 public:
  NluForecaster(const NluSpec& spec, const RunConfig& config, const Cluster& cluster)
      : spec_(&spec),
        network_(spec, registry_),
        sums_(registry_, spec.encoder,
              choose_placement(spec, registry_, context_on(cluster, config), cluster.ranks,
                               Workload::of(config)),
              config, cluster),
        partition_(BatchPartition::of(config, spec)) {}

  void add_step(std::span<const Example> examples) {
    const std::vector<RankBatch> shares = partition_batch(examples, sums_.placement(), partition_);
    std::vector<Load> loads;
    loads.reserve(shares.size());
    for (const RankBatch& share : shares)
      loads.push_back({.batch_bytes = std::ssize(wire::encode(share))});
    for (int replica = 0; replica < sums_.placement().replicas(); ++replica) {
      for (int micro = 0; micro < partition_.micro_batches; ++micro)
        add_micro_batch(shares, replica, micro, loads);
    }
    double flops = 0;
    for (const Example& example : examples)
      flops += static_cast<double>(encoder_flops(*spec_, example, /*minor_update=*/false));
    sums_.end_step(loads, shares[0].used_branches, flops);
  }

  Forecast result() const {
    Forecast means = sums_.result();
    for (int rank = 0; rank < sums_.placement().ranks(); ++rank)
      means.ranks[rank].experts = experts_held_by(*spec_, sums_.placement(), rank);
    means.footprint = footprint_of(*spec_, registry_);
    return means;
  }

 private:
  using Load = Forecaster::Load;
  using Rows = Forecaster::Rows;

  void add_micro_batch(const std::vector<RankBatch>& shares, int replica, int number,
                       std::vector<Load>& loads) {
    const Placement& placement = sums_.placement();
    const std::vector<int>& members = placement.members(replica);
    // A gradient comes back only if something below learns.
    const int64_t legs = spec_->shared_layers > 0 || !spec_->frozen_embeddings ? 2 : 1;
    std::vector<int64_t> expert_tokens(members.size(), 0);
    for (const auto& [block, to] :
         expected_flows(*spec_, network_.branches(), placement, replica,
                        shares[members[0]].micro_batches[number].demand)) {
      expert_tokens[to] += block.rows;
      // There and back in each layer, or around a whole encoder, and their gradients too.
      const int64_t layers = spec_->whole_encoders ? 1 : spec_->expert_layers();
      sums_.add_tokens(members[block.from], members[to], 2 * layers * block.rows);
      sums_.add_tokens(members[to], members[block.from],
                       (spec_->whole_encoders ? legs : 2 * layers) * block.rows);
    }
    for (size_t member = 0; member < members.size(); ++member) {
      const int rank = members[member];
      const MicroBatch& micro = shares[rank].micro_batches[number];
      Rows trunk;
      Rows branch;
      for (const Example& example : micro.examples) trunk.add(std::ssize(example.ids));
      for (size_t from = 0; from < members.size(); ++from) {
        for (const auto& [example, own] : micro.arrivals[from]) {
          branch.add(std::ssize(example.ids), std::ssize(example.foreign_branches) + (own ? 1 : 0));
          sums_.add_tokens(members[from], rank, std::ssize(example.ids));
          sums_.add_tokens(rank, members[from], (legs - 1) * std::ssize(example.ids));
        }
      }
      loads[rank].shared += trunk.tokens;
      loads[rank].expert += expert_tokens[member];
      sums_.add_activations(rank, activation_bytes(trunk, branch, expert_tokens[member]));
    }
  }

  /// What the backward pass keeps of each layer, and one layer's gradients at work.
  int64_t activation_bytes(Rows trunk, Rows branch, int64_t expert_tokens) const {
    const int64_t shared = sums_.layer_bytes(trunk, trunk.tokens);
    int64_t upper = sums_.layer_bytes(branch, expert_tokens);
    if (spec_->expert_rank > 0) {
      upper = sums_.network_bytes(expert_tokens, spec_->expert_rank) +
              (spec_->has_adapters() ? 0 : sums_.layer_bytes(branch, branch.tokens));
    }
    const int64_t expert = spec_->has_experts() ? upper : 0;
    return (spec_->shared_layers * shared) + (spec_->expert_layers() * expert) +
           std::max(shared, expert);
  }

  const NluSpec* spec_;
  UnitRegistry registry_;
  NluModel network_;
  Forecaster sums_;
  BatchPartition partition_;
};

}  // namespace

Forecast nlu_forecast(RunConfig config, const Cluster& cluster, int64_t steps) {
  const auto alone = make_local_communicator();
  NluCorpus corpus(config.data, alone->channel());
  config.train = with_schedule(config.train, corpus.summary.rows[Split::kTrain]);
  const NluInitialization initialization = find_initialization(config, corpus, Weights::kNotNeeded);
  const auto tokenizer = make_tokenizer(initialization.model.tokenizer);
  BatchMaker batches(config, initialization.model.spec, *tokenizer,
                     corpus.summary.rows[Split::kTrain]);
  if (steps == 0) steps = std::min(batches.steps_per_epoch(), Forecaster::kMostSteps);
  NluForecaster forecaster(initialization.model.spec, config, cluster);
  const auto partition_all = [&](const NluStore& store) {
    for (int64_t step = 0; step < steps; ++step) forecaster.add_step(batches.make(store, step));
  };
  corpus.service.submit(partition_all).get();
  return forecaster.result();
}

}  // namespace modex
