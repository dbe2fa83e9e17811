#include "train/gradients.h"

#include <ATen/ops/zeros.h>

#include <algorithm>

#include "models/ops/loss.h"

namespace modex {
namespace {

/// A micro-batch's routes in branch order, and the labels in the order of the logits.
struct Targets {
  Targets(const std::vector<Example>& examples, const std::vector<Branch>& labels) {
    for (int64_t i = 0; i < std::ssize(examples); ++i) {
      branches.push_back(examples[i].branch);
      routes.push_back({i, examples[i].branch, examples[i].words});
      for (const int32_t foreign : examples[i].foreign_branches) routes.push_back({i, foreign, {}});
    }
    std::ranges::stable_sort(routes, {}, &Route::branch);
    for (const Route& route : routes) {
      const Example& example = examples[route.utterance];
      const bool real = route.branch == example.branch;
      intents.push_back(real ? example.intent : labels[route.branch].out_of_domain_label());
      if (real) tags.insert(tags.end(), example.tags.begin(), example.tags.end());
    }
  }

  std::vector<Route> routes;
  std::vector<int64_t> branches;
  std::vector<int64_t> intents;
  std::vector<int64_t> tags;
};

struct LossWeights {
  double per_utterance = 0;
  double per_word = 0;
};

void run_micro_batch(const ShardedModel& model, const MicroBatch& micro, const Pass& trunk,
                     LossWeights weights, const NluModel::OnGradients& on_gradients,
                     const at::Tensor& loss) {
  const NluModel& network = model.network();
  TokenBatch::Builder builder;
  for (const Example& example : micro.examples) builder.add(example.ids, example.dropout_seed);
  const TokenBatch batch = builder.build(model.device());
  const Targets targets(micro.examples, network.branches());
  const RoutedBatch routed(*batch.packing, targets.routes, network.branches().size());
  const ExchangePlan exchange(model.layout(), micro.demand, model.device());

  // Adds one head's loss, and returns the gradient of that head's input.
  const auto learn = [&](const auto& head, const std::vector<int64_t>& labels, double weight) {
    const Pass pass = trunk.fork();
    const Loss part = cross_entropy(head(pass), labels, weight);
    loss.add_(part.value);
    return pass.backward(part.grad);
  };

  const at::Tensor states = network.trunk(trunk, batch, on_gradients);
  const Pass branch = trunk.fork();
  const at::Tensor top = network.branch(branch, states, routed, exchange, on_gradients);
  const auto intents = [&](const Pass& pass) { return network.intent_logits(pass, top, routed); };
  const auto slots = [&](const Pass& pass) { return network.slot_logits(pass, top, routed); };
  const auto router = [&](const Pass& pass) {
    return network.router_logits(pass, states, batch.packing);
  };

  // All heads come first: the layers' buckets may carry their gradients along.
  const at::Tensor grad_top = learn(intents, targets.intents, weights.per_utterance);
  grad_top.add_(learn(slots, targets.tags, weights.per_word));
  const at::Tensor grad_states = network.has_router()
                                     ? learn(router, targets.branches, weights.per_utterance)
                                     : states.new_zeros(states.sizes());
  trunk.backward(grad_states.add_(branch.backward(grad_top)));
}

}  // namespace

Contribution accumulate_gradients(const ShardedModel& model, const StepShare& share,
                                  const LossSettings& settings, GradientReducer& reducer) {
  const LossWeights weights{
      1 / static_cast<double>(share.utterances),
      settings.slot_weight / static_cast<double>(std::max<int64_t>(share.words, 1))};
  const at::Tensor loss = at::zeros({}, at::device(model.device()).dtype(at::kDouble));
  const NluModel::OnGradients reduce = [&](const Unit& unit) { reducer.complete_from(unit); };
  for (const MicroBatch& micro : share.micro_batches) {
    const bool last = &micro == &share.micro_batches.back();
    run_micro_batch(model, micro, Pass::training(settings.dropout), weights,
                    last ? reduce : nullptr, loss);
  }
  return {loss, share.utterances, share.used_branches};
}

}  // namespace modex
