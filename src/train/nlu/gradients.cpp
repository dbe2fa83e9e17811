#include "train/nlu/gradients.h"

#include <ATen/core/LegacyTypeDispatch.h>
#include <ATen/ops/zeros.h>

#include <algorithm>

#include "nn/loss.h"

namespace modex {
namespace {

struct LossTerm {
  double weight = 0;
  double smoothing = 0;
};

struct LossWeights {
  LossTerm per_utterance;
  LossTerm per_word;
};

/// Who to tell as gradients are completed. Only the last micro-batch completes any.
struct Completion {
  OnGradients of_unit;
  std::function<void()> of_experts;
};

void run_micro_batch(const ShardedNluModel& model, const DeviceMicroBatch& micro, const Tape& trunk,
                     LossWeights weights, const Completion& completion, const GateTraining& gates,
                     const at::Tensor& loss) {
  const NluModel& network = model.network();
  const TokenBatch& batch = micro.batch;
  const RoutedBatch& routed = micro.routed;

  // Adds one head's loss, and returns the gradient of that head's input, added to any `sum`.
  const auto learn = [&](const auto& head, const at::Tensor& labels, LossTerm term,
                         const at::Tensor& sum = {}) {
    const Tape tape = trunk.fork();
    return tape.backward(add_cross_entropy(loss, head(tape), labels, term.weight, term.smoothing),
                         sum);
  };

  const at::Tensor states =
      micro.states.defined() ? micro.states : network.trunk()(trunk, batch, completion.of_unit);
  const auto router = [&](const Tape& tape) {
    return network.router_logits(tape, states, batch.packing);
  };
  if (!network.has_heads()) {
    trunk.backward(learn(router, micro.router_classes, weights.per_utterance));
    return;
  }
  const bool trunk_learns = network.trunk().learns();
  const Tape branch = trunk.fork();
  if (trunk_learns)
    branch.record([&](const at::Tensor& grad) { return micro.move.backward(grad); });
  const ExpertAccess access{&model.layout(), micro.exchange ? &*micro.exchange : nullptr, gates};
  const at::Tensor top =
      network.branch(branch, micro.move.forward(states), routed, access, completion.of_unit);
  const auto intents = [&](const Tape& tape) { return network.intent_logits(tape, top, routed); };
  const auto slots = [&](const Tape& tape) { return network.slot_logits(tape, top, routed); };

  // All heads come first: the layers' buckets may carry their gradients along.
  const at::Tensor grad_top = learn(slots, micro.tags, weights.per_word,
                                    learn(intents, micro.intents, weights.per_utterance));
  const at::Tensor of_router = network.router_learns()
                                   ? learn(router, micro.router_classes, weights.per_utterance)
                                   : at::Tensor();
  const at::Tensor grad_states = branch.backward(grad_top, trunk_learns ? of_router : at::Tensor());
  if (completion.of_experts) completion.of_experts();
  if (trunk_learns) trunk.backward(grad_states);
}

}  // namespace

Contribution accumulate_gradients(const ShardedNluModel& model, const DeviceBatch& share,
                                  const LossSettings& settings, GateBalance& balance,
                                  GradientReducer& reducer) {
  const at::AutoDispatchBelowADInplaceOrView without_autograd;
  const LossWeights weights{
      {1 / static_cast<double>(share.utterances), settings.label_smoothing},
      {settings.slot_weight / static_cast<double>(std::max<int64_t>(share.words, 1))}};
  const at::Tensor loss = at::zeros({}, at::device(model.device()).dtype(at::kDouble));
  const int64_t gate_rows = std::max<int64_t>(share.tokens * model.spec().expert_layers(), 1);
  const GateTraining gates{&balance, settings.balance_weight / static_cast<double>(gate_rows),
                           loss};
  const Completion reduce{[&](const Unit& unit) { reducer.complete_from(unit); },
                          [&] { reducer.complete_experts(share.used_branches); }};
  for (const DeviceMicroBatch& micro : share.micro_batches) {
    const bool last = &micro == &share.micro_batches.back();
    run_micro_batch(model, micro, Tape::training(settings.dropout), weights,
                    last ? reduce : Completion{}, gates, loss);
  }
  return {loss, share.utterances, share.used_branches};
}

}  // namespace modex
