#include "run/nlu/forecast.h"

#include <algorithm>

#include "config/schedule.h"
#include "data/service/readers.h"
#include "infer/nlu/sharded_model.h"
#include "kernels/cpu/isa.h"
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

DeviceContext context_on(const Cluster& cluster, const RunConfig& config) {
  DeviceContext context{.replicas = config.parallel.replicas,
                        .precision = scalar_type_of(config.precision_on(
                            config.device == DeviceKind::kCuda || cpu::has_bf16())),
                        .rank_memory_bytes = cluster.rank_memory_bytes,
                        .copies = config.parallel.copies};
  for (int rank = 0; rank < cluster.ranks; ++rank)
    context.nodes.push_back(rank / cluster.ranks_per_node);
  return context;
}

class Forecaster {
 public:
  Forecaster(const NluSpec& spec, const RunConfig& config, const Cluster& cluster)
      : spec_(&spec),
        rates_(cluster.rates),
        context_(context_on(cluster, config)),
        number_bytes_(static_cast<int64_t>(at::elementSize(context_.precision))),
        network_(spec, registry_),
        placement_(
            choose_placement(spec, registry_, context_, cluster.ranks, Workload::of(config))),
        buckets_(plan_buckets(registry_.units(), placement_, context_.bucket_bytes)),
        partition_(BatchPartition::of(config, spec)) {
    sums_.ranks.resize(cluster.ranks);
    sums_.replicas = placement_.replicas();
    sums_.readers = readers_for(config.data.readers, cluster.ranks);
  }

  void add_step(std::span<const Example> examples) {
    const std::vector<RankBatch> shares = partition_batch(examples, placement_, partition_);
    const auto reader = static_cast<int>(sums_.steps++ % sums_.readers);
    std::vector<Load> loads(shares.size());
    for (int replica = 0; replica < placement_.replicas(); ++replica) {
      for (int micro = 0; micro < partition_.micro_batches; ++micro)
        add_micro_batch(shares, replica, micro, loads);
    }
    for (int rank = 0; rank < placement_.ranks(); ++rank) {
      sums_.ranks[rank].shared_tokens += static_cast<double>(loads[rank].shared);
      sums_.ranks[rank].expert_tokens += static_cast<double>(loads[rank].expert);
      add_message(sums_.batches, reader, rank, std::ssize(wire::encode(shares[rank])));
    }
    add_reductions(shares[0].used_branches);

    const double shared = largest_over_mean(loads, &Load::shared);
    const double expert = largest_over_mean(loads, &Load::expert);
    sums_.shared_imbalance = std::max(sums_.shared_imbalance, shared);
    sums_.worst_expert_imbalance = std::max(sums_.worst_expert_imbalance, expert);
    double flops = 0;
    for (const Example& example : examples)
      flops += static_cast<double>(encoder_flops(*spec_, example, /*minor_update=*/false));
    sums_.seconds.compute +=
        std::max(shared, expert) * flops / placement_.ranks() / (1e12 * rates_.tflops);
  }

  Forecast result() const {
    Forecast means = sums_;
    const auto steps = static_cast<double>(sums_.steps);
    const std::vector<int64_t> state =
        registry_.state_bytes(placement_, buckets_, context_.precision);
    for (int number = 0; number < placement_.ranks(); ++number) {
      Forecast::Rank& rank = means.ranks[number];
      rank.node = placement_.node_of(number);
      rank.replica = placement_.replica_of(number);
      rank.experts = experts_held_by(*spec_, placement_, number);
      rank.snapshot_bytes = registry_.snapshot_bytes(placement_, number);
      rank.state_bytes = state[number];
      for (double* sum : {&rank.shared_tokens, &rank.expert_tokens, &rank.exchange_bytes,
                          &rank.updated_weights}) {
        *sum /= steps;
      }
    }
    for (Forecast::Sent* sent : {&means.exchange, &means.reduction, &means.batches})
      *sent = {sent->all / steps, sent->between_nodes / steps};
    means.seconds.compute /= steps;
    project_transfers(means);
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

  /// A rank's tokens in one step.
  struct Load {
    int64_t shared = 0;
    int64_t expert = 0;
  };

  void add_micro_batch(const std::vector<RankBatch>& shares, int replica, int number,
                       std::vector<Load>& loads) {
    const std::vector<int>& members = placement_.members(replica);
    // A gradient comes back only if something below learns.
    const int64_t legs = spec_->shared_layers > 0 || !spec_->frozen_embeddings ? 2 : 1;
    std::vector<int64_t> expert_tokens(members.size(), 0);
    for (const auto& [block, to] :
         expected_flows(*spec_, network_.branches(), placement_, replica,
                        shares[members[0]].micro_batches[number].demand)) {
      expert_tokens[to] += block.rows;
      // There and back in each layer, or around a whole encoder, and their gradients too.
      const int64_t layers = spec_->whole_encoders ? 1 : spec_->expert_layers();
      add_tokens(members[block.from], members[to], 2 * layers * block.rows);
      add_tokens(members[to], members[block.from],
                 (spec_->whole_encoders ? legs : 2 * layers) * block.rows);
    }
    for (size_t member = 0; member < members.size(); ++member) {
      const int rank = members[member];
      const MicroBatch& micro = shares[rank].micro_batches[number];
      Rows trunk;
      Rows branch;
      for (const Example& example : micro.examples) trunk.add(example);
      for (size_t from = 0; from < members.size(); ++from) {
        for (const auto& [example, own] : micro.arrivals[from]) {
          branch.add(example, std::ssize(example.foreign_branches) + (own ? 1 : 0));
          add_tokens(members[from], rank, std::ssize(example.ids));
          add_tokens(rank, members[from], (legs - 1) * std::ssize(example.ids));
        }
      }
      loads[rank].shared += trunk.tokens;
      loads[rank].expert += expert_tokens[member];
      int64_t& most = sums_.ranks[rank].activation_bytes;
      most = std::max(most, activation_bytes(trunk, branch, expert_tokens[member]));
    }
  }

  void add_tokens(int from, int to, int64_t tokens) {
    const int64_t bytes = tokens * spec_->encoder.width * number_bytes_;
    if (from != to) sums_.ranks[from].exchange_bytes += static_cast<double>(bytes);
    add_message(sums_.exchange, from, to, bytes);
  }

  void add_message(Forecast::Sent& sent, int from, int to, int64_t bytes) const {
    if (from != to) sent.all += static_cast<double>(bytes);
    if (placement_.node_of(from) != placement_.node_of(to))
      sent.between_nodes += static_cast<double>(bytes);
  }

  void add_reductions(std::span<const uint8_t> used_branches) {
    // The loss and the norm.
    if (placement_.ranks() > 1) sums_.reduction.all += 2.0 * sizeof(double) * placement_.ranks();
    for (const Bucket& bucket : buckets_) {
      const Unit& first = *bucket.units.front();
      if (first.expert() && !first.used_by(used_branches)) continue;
      const Sharding& sharding = bucket.sharding;
      sums_.reduction.all += static_cast<double>(2 * kFloatBytes * sharding.numbers_sent());
      sums_.reduction.between_nodes +=
          static_cast<double>(2 * kFloatBytes * sharding.numbers_between_nodes());
      for (const Slice& slice : sharding.slices())
        sums_.ranks[slice.rank].updated_weights += static_cast<double>(slice.size());
    }
  }

  /// Messages are taken to load all links alike.
  void project_transfers(Forecast& means) const {
    // The norm reads a gradient. AdamW reads and writes it, the weight and both moments.
    constexpr double kBytesPerUpdate = 9 * kFloatBytes;
    const double updated =
        std::ranges::max(means.ranks, {}, &Forecast::Rank::updated_weights).updated_weights;
    const double between = means.bytes_between_nodes();
    const double within = means.exchange.all + means.reduction.all + means.batches.all - between;
    means.seconds.optimizer = kBytesPerUpdate * updated / (1e9 * rates_.memory);
    means.seconds.within_nodes = within / placement_.ranks() / (1e9 * rates_.link);
    means.seconds.between_nodes = between / placement_.nodes() / (1e9 * rates_.network);
  }

  /// What the backward pass keeps of each layer, and one layer's gradients at work.
  int64_t activation_bytes(Rows trunk, Rows branch, int64_t expert_tokens) const {
    const EncoderShape& shape = spec_->encoder;
    const auto kept = [&](int64_t inner) { return shape.width + inner + shape.up_width(inner); };
    const auto layer = [&](Rows rows, int64_t network_tokens) {
      return (((rows.tokens * 7 * shape.width) + (network_tokens * kept(shape.inner_width))) *
              number_bytes_) +
             (rows.pairs * shape.heads * kFloatBytes);
    };
    const int64_t shared = layer(trunk, trunk.tokens);
    const int64_t deltas = expert_tokens * kept(spec_->expert_rank) * number_bytes_;
    int64_t upper = layer(branch, expert_tokens);
    if (spec_->expert_rank > 0)
      upper = deltas + (spec_->has_adapters() ? 0 : layer(branch, branch.tokens));
    const int64_t expert = spec_->has_experts() ? upper : 0;
    return (spec_->shared_layers * shared) + (spec_->expert_layers() * expert) +
           std::max(shared, expert);
  }

  const NluSpec* spec_;
  Rates rates_;
  DeviceContext context_;
  int64_t number_bytes_;
  UnitRegistry registry_;
  NluModel network_;
  Placement placement_;
  std::vector<Bucket> buckets_;
  BatchPartition partition_;
  Forecast sums_;
};

}  // namespace

Forecast forecast(RunConfig config, const Cluster& cluster, int64_t steps) {
  const auto alone = make_local_communicator();
  NluCorpus corpus(config.data, alone->channel());
  config.train = with_schedule(config.train, corpus.summary.rows[Split::kTrain]);
  const NluInitialization initialization = find_initialization(config, corpus, Weights::kNotNeeded);
  const auto tokenizer = make_tokenizer(initialization.model.tokenizer);
  BatchMaker batches(config, initialization.model.spec, *tokenizer,
                     corpus.summary.rows[Split::kTrain]);
  if (steps == 0) steps = std::min(batches.steps_per_epoch(), kMostStepsOfAnEpoch);
  Forecaster forecaster(initialization.model.spec, config, cluster);
  const auto partition_all = [&](const NluStore& store) {
    for (int64_t step = 0; step < steps; ++step) forecaster.add_step(batches.make(store, step));
  };
  corpus.service.submit(partition_all).get();
  return forecaster.result();
}

}  // namespace modex
