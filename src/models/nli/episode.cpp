#include "models/nli/episode.h"

#include "kernels/tensors.h"
#include "models/nli/all_paths.h"
#include "models/nli/credit.h"
#include "models/nli/features.h"
#include "text/pair.h"

namespace modex {
namespace {

Slopes slopes_for(const NliSpec& spec) {
  if (!spec.routing.is_routed() || spec.routing.learner != Learner::kGumbel) return Slopes::kNone;
  return spec.routing.gumbel_estimator == GumbelEstimator::kScale ? Slopes::kOfScale
                                                                  : Slopes::kOfAllModules;
}

at::Tensor dropout_keys(const std::vector<uint64_t>& keys, int copies, at::Device device) {
  Indices halves;
  for (const uint64_t key : keys)
    halves.insert(halves.end(), copies, static_cast<int64_t>(key >> 32U));
  return to_tensor(halves, device);
}

}  // namespace

Episode::Episode(const RoutingNetwork& network, PairBatch batch, std::optional<Training> training)
    : network_(&network),
      trains_(training.has_value()),
      training_(std::move(training).value_or(Training{})),
      classifying_(trains_ ? Tape::training(training_.dropout) : Tape::inference()) {
  if (network.transformer)
    transformer_.emplace(*network.transformer, batch, classifying_, training_.on_gradients).drain();
  dispatch(batch);
  const at::Tensor features =
      transformer_ ? run_upper_layers(*transformer_)
                   : pair_features(classifying_, encode(batch), network.spec().routing.features);
  const at::Tensor keys = training_.dropout > 0 ? dropout_keys(training_.exploration.keys,
                                                               paths_tried_, network.device())
                                                : at::Tensor();
  logits_ = floats_on_host(network.classifier()(classifying_, features, true, keys));
}

void Episode::dispatch(PairBatch batch) {
  const RoutingNetwork& network = *network_;
  const NliSpec& spec = network.spec();
  at::Tensor outputs;
  if (network.dispatcher) {
    outputs = dispatcher_.emplace(*network.dispatcher, batch).outputs();
  } else if (network.trunk_dispatcher && transformer_) {
    outputs = (*network.trunk_dispatcher)(dispatching_, transformer_->pooled(dispatching_), true);
  } else {
    clusters_ = network.fixed_clusters(batch);
    return;
  }
  layers_.push_back({spec.dispatcher_rule(), spec.routing.clusters, floats_on_host(outputs)});
  layers_.back().choose(exploration(), 0);
  clusters_ = layers_.back().chosen;
  if (trains_) paths_tried_ = spec.paths_in_training();
  if (trains_ && dispatcher_ && spec.has_autoencoder())
    reconstruction_losses_ =
        floats_on_host(dispatcher_->learn_to_reconstruct(clusters_, training_.weight));
}

std::vector<int32_t> Episode::next_modules(int depth,
                                           const std::function<at::Tensor()>& activations) {
  const std::optional<Agents>& agents = network_->agents;
  if (!agents) return fixed_modules(depth);
  const NliSpec& spec = network_->spec();
  Agents::Trace trace;
  Decisions decisions = agents->score(clusters_, depths(),
                                      agents->are_networks() ? activations() : at::Tensor(), trace);
  decisions.choose(exploration(), depth + 1);
  for (size_t i = 0; spec.routing.is_recursive() && !traces_.empty() && i < clusters_.size(); ++i) {
    const int32_t before = layers_.back().chosen[i];
    if (before == Decisions::kNone || before == spec.routing.modules)
      decisions.chosen[i] = Decisions::kNone;
  }
  traces_.push_back(std::move(trace));
  return layers_.emplace_back(std::move(decisions)).chosen;
}

// An unrouted network has one module, and so one path.
std::vector<int32_t> Episode::fixed_modules(int depth) const {
  std::vector<int32_t> modules(clusters_.size() * paths_tried_);
  for (size_t row = 0; row < modules.size(); ++row) {
    const auto agent = paths_tried_ > 1 ? static_cast<int32_t>(row % paths_tried_) : clusters_[row];
    modules[row] = fixed_module(agent, depth, network_->spec().routing.modules);
  }
  return modules;
}

at::Tensor Episode::encode(PairBatch batch) {
  const RoutingNetwork& network = *network_;
  if (network.lstm) {
    std::vector<Sentence> sentences = premises_of(batch);
    for (const EncodedPair& pair : batch) sentences.emplace_back(pair.hypothesis);
    return lstm_.emplace(*network.lstm, *network.vectors, sentences).last_states();
  }
  ProjectionRun& words =
      projection_.emplace(network.projection(), *network.vectors, batch, paths_tried_,
                          trains_ ? slopes_for(network.spec()) : Slopes::kNone);
  for (int depth = 0; depth < network.spec().routing.depth; ++depth)
    words.advance(
        next_modules(depth, [&] { return words.sums().narrow(0, 0, std::ssize(clusters_)); }));
  return words.sums();
}

at::Tensor Episode::run_upper_layers(TransformerRun& run) {
  run.copy(paths_tried_);
  for (int depth = 0; depth < network_->spec().routing.depth; ++depth) {
    run.advance(next_modules(depth, [&] { return run.pooled(Tape::inference()); }));
    run.drain();
  }
  return run.output();
}

std::vector<int32_t> Episode::path(size_t example) const {
  const RoutingConfig& config = network_->spec().routing;
  std::vector<int32_t> modules(config.depth);
  for (int depth = 0; depth < config.depth; ++depth) {
    const int32_t action = network_->agents
                               ? depths()[depth].chosen[example]
                               : fixed_module(clusters_[example], depth, config.modules);
    modules[depth] = action == config.modules ? Decisions::kNone : action;
  }
  return modules;
}

std::span<const float> Episode::logits(size_t example, int tried) const {
  const size_t row = (example * paths_tried_) + tried;
  return std::span(logits_).subspan(row * kRelationNames.size(), kRelationNames.size());
}

void Episode::learn_to_classify(const std::vector<float>& logit_grads) {
  const at::Tensor of_logits = to_tensor(logit_grads, network_->device()).mul_(training_.weight);
  const at::Tensor grad = classifying_.backward(of_logits.view({-1, std::ssize(kRelationNames)}));
  if (transformer_) {
    of_trunk_ = grad;
    transformer_->drain();
  }
  if (lstm_) lstm_->backward_from_last(grad);
  if (!projection_) return;
  projection_->backward(grad);
  if (slopes_for(network_->spec()) != Slopes::kNone) relax(*projection_);
}

// A dispatcher has no module of its own, so it scales the words that enter the first depth.
void Episode::relax(const ProjectionRun& words) {
  const auto credit = [&](Decisions& layer, const at::Tensor& slopes) {
    relax_credit(layer, floats_on_host(slopes.div(training_.weight)),
                 training_.exploration.temperature());
  };
  if (dispatcher_) credit(layers_.front(), words.scale_slopes(0));
  for (size_t depth = 0; depth < traces_.size(); ++depth) {
    Decisions& layer = layers_[depth + (dispatcher_ ? 1 : 0)];
    credit(layer, slopes_for(network_->spec()) == Slopes::kOfScale
                      ? words.scale_slopes(depth)
                      : words.module_slopes(depth).narrow(1, 0, layer.actions));
  }
}

void Episode::learn_to_decide(std::span<int64_t> table_sums) {
  if (network_->spec().learns_to_dispatch()) {
    const Decisions& layer = layers_.front();
    const at::Tensor grads = to_tensor(layer.grads, network_->device())
                                 .mul_(training_.weight)
                                 .view({-1, layer.actions + 1});
    if (dispatcher_) {
      dispatcher_->backward(grads);
    } else {
      of_trunk_ = dispatching_.backward(grads, of_trunk_);
    }
  }
  const auto& agents = network_->agents;
  for (size_t depth = 0; agents && depth < traces_.size(); ++depth)
    agents->learn(depths()[depth], traces_[depth], training_.weight, table_sums);
}

void Episode::learn_in_trunk() const {
  if (transformer_) transformer_->backward(of_trunk_);
}

}  // namespace modex
