#include "run/nli/forecast.h"

#include <algorithm>

#include "config/schedule.h"
#include "train/nli/task.h"

namespace modex {
namespace {

void add_pair_step(Forecaster& sums, const RoutingConfig& routing, const EncoderShape& shape,
                   int paths, PairBatch batch) {
  const Placement& placement = sums.placement();
  const int ranks = placement.ranks();
  const int64_t shared_layers = shape.layers - routing.depth;
  std::vector<Forecaster::Load> loads;
  for (const std::string& message : scatter_pairs(batch, ranks))
    loads.push_back({.batch_bytes = std::ssize(message)});
  std::vector<Forecaster::Rows> rows(ranks);
  int64_t flops = 0;
  for (int rank = 0; rank < ranks; ++rank) {
    for (size_t i = part_start(batch.size(), rank, ranks);
         i < part_start(batch.size(), rank + 1, ranks); ++i) {
      const int64_t length = std::ssize(batch[i].premise) + std::ssize(batch[i].hypothesis);
      rows[rank].add(length);
      flops += 3 * forward_flops(shape, shared_layers + (int64_t{paths} * routing.depth), length);
    }
    loads[rank].shared = rows[rank].tokens;
  }
  for (int replica = 0; placement.experts() > 0 && replica < placement.replicas(); ++replica) {
    const std::vector<int>& members = placement.members(replica);
    std::vector<int64_t> demand;
    for (const int rank : members) {
      for (int expert = 0; expert < placement.experts(); ++expert)
        demand.push_back(((paths * rows[rank].tokens) + expert) / placement.experts());
    }
    for (const auto& [block, to] : placement.flows(replica, demand)) {
      loads[members[to]].expert += block.rows;
      // There and back in each layer, and their gradients too.
      sums.add_tokens(members[block.from], members[to], 2 * block.rows * routing.depth);
      sums.add_tokens(members[to], members[block.from], 2 * block.rows * routing.depth);
    }
  }
  for (int rank = 0; rank < ranks; ++rank) {
    const auto [tokens, pairs] = rows[rank];
    const int64_t shared = sums.layer_bytes(rows[rank], tokens);
    const int64_t upper = sums.layer_bytes({paths * tokens, paths * pairs}, loads[rank].expert);
    sums.add_activations(
        rank, (shared_layers * shared) + (routing.depth * upper) + std::max(shared, upper));
  }
  sums.end_step(loads, {}, static_cast<double>(flops));
}

void describe_experts(Forecast& forecast, const UnitRegistry& registry,
                      const Placement& placement) {
  int64_t shared = 0;
  int64_t of_one_expert = 0;
  for (const Unit& unit : registry.units()) {
    if (unit.name == "embeddings") continue;
    forecast.footprint.inference_parameters += unit.parameter_count();
    if (!unit.expert()) {
      shared += unit.parameter_count();
      continue;
    }
    of_one_expert = unit.parameter_count();
    for (const int rank : placement.holders(unit.expert_number))
      forecast.ranks[rank].experts.push_back(unit.name);
  }
  forecast.footprint.shared_share =
      static_cast<double>(shared) / static_cast<double>(shared + of_one_expert);
}

}  // namespace

Forecast nli_forecast(RunConfig config, const Cluster& cluster, int64_t steps) {
  if (config.uses_word_vectors()) {
    throw InputError(
        "plan places experts, but with word vectors every rank holds the whole model; `modex "
        "bench` times it");
  }
  const auto alone = make_local_communicator();
  NliCorpus corpus(config, alone->channel());
  config.train = with_schedule(config.train, corpus.summary.rows[Split::kTrain]);
  const NliModel model(plan_nli_model(config, corpus.service, Weights::kNotNeeded).description,
                       {.world = alone.get(), .allocates_units_apart = true}, all_units);
  const NliSpec& spec = model.spec();
  const EncoderShape shape = spec.transformer.value_or(PairTransformer{}).shape;
  Forecaster sums(model.registry(), shape,
                  place_experts(spec, model.registry(), context_on(cluster, config), cluster.ranks,
                                config.train.batch_size),
                  config, cluster);
  EncodedSplit rows(model, corpus.summary, Split::kTrain, 0);
  NliBatches batches(rows, config.train, config.seed);
  if (steps == 0) steps = std::min(batches.steps_per_epoch(), Forecaster::kMostSteps);
  const auto add_all = [&](const NliStore& store) {
    for (int64_t step = 0; step < steps; ++step)
      add_pair_step(sums, spec.routing, shape, spec.paths_in_training(), batches.make(store, step));
  };
  corpus.service.submit(add_all).get();
  Forecast forecast = sums.result();
  describe_experts(forecast, model.registry(), sums.placement());
  return forecast;
}

}  // namespace modex
