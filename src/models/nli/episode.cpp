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
  dispatch(batch);
  const at::Tensor features =
      pair_features(classifying_, encode(batch), network.spec().routing.features);
  const at::Tensor keys = training_.dropout > 0 ? dropout_keys(training_.exploration.keys,
                                                               paths_tried_, network.device())
                                                : at::Tensor();
  logits_ = floats_on_host(network.classifier()(classifying_, features, true, keys));
}

void Episode::dispatch(PairBatch batch) {
  const auto& dispatcher = network_->dispatcher;
  if (!dispatcher) {
    clusters_ = network_->fixed_clusters(batch);
    return;
  }
  const NliSpec& spec = network_->spec();
  DispatcherRun& run = dispatcher_.emplace(*dispatcher, batch);
  layers_.push_back({spec.dispatcher_rule(), spec.routing.clusters, floats_on_host(run.outputs())});
  layers_.back().choose(exploration(), 0);
  clusters_ = layers_.back().chosen;
  if (trains_ && spec.routing.has_fixed_paths()) paths_tried_ = spec.routing.clusters;
  if (trains_ && spec.has_autoencoder())
    reconstruction_losses_ = floats_on_host(run.learn_to_reconstruct(clusters_, training_.weight));
}

const std::vector<int32_t>& Episode::decide(const Agents& agents, const ProjectionRun& words) {
  const NliSpec& spec = network_->spec();
  const at::Tensor premises =
      agents.are_networks() ? words.sums().narrow(0, 0, std::ssize(clusters_)) : at::Tensor();
  Agents::Trace trace;
  Decisions decisions = agents.score(clusters_, depths(), premises, trace);
  decisions.choose(exploration(), static_cast<int>(traces_.size()) + 1);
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
    words.advance(network.agents ? decide(*network.agents, words) : fixed_modules(depth));
  return words.sums();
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
  const at::Tensor grad =
      classifying_.backward(of_logits.view({std::ssize(clusters_) * paths_tried_, -1}));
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
  if (dispatcher_) {
    const at::Tensor grads = to_tensor(layers_.front().grads, network_->device());
    dispatcher_->backward(grads.mul_(training_.weight).view({std::ssize(clusters_), -1}));
  }
  const auto& agents = network_->agents;
  for (size_t depth = 0; agents && depth < traces_.size(); ++depth)
    agents->learn(depths()[depth], traces_[depth], training_.weight, table_sums);
}

}  // namespace modex
