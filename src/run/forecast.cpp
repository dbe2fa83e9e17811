#include "run/forecast.h"

#include <algorithm>
#include <functional>

#include "data/service/readers.h"
#include "kernels/cpu/isa.h"

namespace modex {
namespace {

constexpr int64_t kFloatBytes = sizeof(float);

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

}  // namespace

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

Forecaster::Forecaster(const UnitRegistry& registry, const EncoderShape& shape, Placement placement,
                       const RunConfig& config, const Cluster& cluster)
    : registry_(&registry),
      shape_(&shape),
      rates_(cluster.rates),
      context_(context_on(cluster, config)),
      number_bytes_(static_cast<int64_t>(at::elementSize(context_.precision))),
      placement_(std::move(placement)),
      buckets_(plan_buckets(registry.units(), placement_, context_.bucket_bytes)) {
  sums_.ranks.resize(cluster.ranks);
  sums_.replicas = placement_.replicas();
  sums_.readers = readers_for(config.data.readers, cluster.ranks);
}

int64_t Forecaster::network_bytes(int64_t tokens, int64_t inner) const {
  return tokens * (shape_->width + inner + shape_->up_width(inner)) * number_bytes_;
}

int64_t Forecaster::layer_bytes(Rows rows, int64_t network_tokens) const {
  return (rows.tokens * 7 * shape_->width * number_bytes_) +
         network_bytes(network_tokens, shape_->inner_width) +
         (rows.pairs * shape_->heads * kFloatBytes);
}

void Forecaster::add_activations(int rank, int64_t bytes) {
  int64_t& most = sums_.ranks[rank].activation_bytes;
  most = std::max(most, bytes);
}

void Forecaster::end_step(std::span<const Load> loads, std::span<const uint8_t> used_branches,
                          double flops) {
  const auto reader = static_cast<int>(sums_.steps++ % sums_.readers);
  for (int rank = 0; rank < placement_.ranks(); ++rank) {
    sums_.ranks[rank].shared_tokens += static_cast<double>(loads[rank].shared);
    sums_.ranks[rank].expert_tokens += static_cast<double>(loads[rank].expert);
    add_message(sums_.batches, reader, rank, loads[rank].batch_bytes);
  }
  add_reductions(used_branches);

  const double shared = largest_over_mean(loads, &Load::shared);
  const double expert = largest_over_mean(loads, &Load::expert);
  sums_.shared_imbalance = std::max(sums_.shared_imbalance, shared);
  sums_.worst_expert_imbalance = std::max(sums_.worst_expert_imbalance, expert);
  sums_.seconds.compute +=
      std::max(shared, expert) * flops / placement_.ranks() / (1e12 * rates_.tflops);
}

Forecast Forecaster::result() const {
  Forecast means = sums_;
  const auto steps = static_cast<double>(sums_.steps);
  const std::vector<int64_t> state =
      registry_->state_bytes(placement_, buckets_, context_.precision);
  for (int number = 0; number < placement_.ranks(); ++number) {
    Forecast::Rank& rank = means.ranks[number];
    rank.node = placement_.node_of(number);
    rank.replica = placement_.replica_of(number);
    rank.snapshot_bytes = registry_->snapshot_bytes(placement_, number);
    rank.state_bytes = state[number];
    for (double* sum :
         {&rank.shared_tokens, &rank.expert_tokens, &rank.exchange_bytes, &rank.updated_weights}) {
      *sum /= steps;
    }
  }
  for (Forecast::Sent* sent : {&means.exchange, &means.reduction, &means.batches})
    *sent = {sent->all / steps, sent->between_nodes / steps};
  means.seconds.compute /= steps;
  project_transfers(means);
  means.expert_imbalance = largest_over_mean(means.ranks, &Forecast::Rank::expert_tokens);
  means.parameters = registry_->parameter_count();
  means.model_bytes = means.parameters * kFloatBytes;
  for (const Unit& unit : registry_->units())
    means.checkpoint_bytes += unit.parameter_count() * kFloatBytes * (unit.trainable ? 3 : 1);
  return means;
}

void Forecaster::add_tokens(int from, int to, int64_t tokens) {
  const int64_t bytes = tokens * shape_->width * number_bytes_;
  if (from != to) sums_.ranks[from].exchange_bytes += static_cast<double>(bytes);
  add_message(sums_.exchange, from, to, bytes);
}

void Forecaster::add_message(Forecast::Sent& sent, int from, int to, int64_t bytes) const {
  if (from != to) sent.all += static_cast<double>(bytes);
  if (placement_.node_of(from) != placement_.node_of(to))
    sent.between_nodes += static_cast<double>(bytes);
}

void Forecaster::add_reductions(std::span<const uint8_t> used_branches) {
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

// Messages are taken to load all links alike.
void Forecaster::project_transfers(Forecast& means) const {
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

}  // namespace modex
