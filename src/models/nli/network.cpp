#include "models/nli/network.h"

#include "models/nli/features.h"
#include "models/nli/nearest.h"
#include "text/pair.h"

namespace modex {
namespace {

std::optional<RoutedTransformer> transformer_of(const NliSpec& spec, UnitRegistry& registry) {
  if (!spec.transformer) return std::nullopt;
  return std::optional<RoutedTransformer>(std::in_place, *spec.transformer, spec.routing, registry);
}

int64_t features_width(const NliSpec& spec) {
  const RoutingConfig& config = spec.routing;
  if (spec.transformer) return config.width;
  return feature_blocks(config.features) *
         (config.encoder == SentenceEncoder::kLstm ? config.lstm_width : config.width);
}

// Paths that start with the same predictions give the dispatcher nothing to choose between.
double classifier_gain(const NliSpec& spec) {
  return spec.routing.has_fixed_paths() && spec.learns_to_dispatch() ? 1 : Perceptron::kQuietGain;
}

}  // namespace

RoutingNetwork::RoutingNetwork(const NliSpec& spec, UnitRegistry& registry)
    : transformer(transformer_of(spec, registry)),
      spec_(&spec),
      body_{&registry.add({.name = "network",
                           .role = transformer ? Unit::Role::kHead : Unit::Role::kEncoder,
                           .always_fp32 = true}),
            &bounds_},
      projection_(body_, spec),
      classifier_(body_, "classifier", features_width(spec), spec.routing.classifier_width,
                  kRelationNames.size(), classifier_gain(spec)) {
  const RoutingConfig& config = spec.routing;
  const auto unit = [&](const char* name, bool trainable = true,
                        Unit::Role role = Unit::Role::kEncoder) {
    return UnitBuilder{
        &registry.add({.name = name, .role = role, .trainable = trainable, .always_fp32 = true}),
        &bounds_};
  };
  const auto declare_matrix = [&](const char* name, bool trainable, int64_t rows) {
    return &unit(name, trainable)
                .unit->declare(name, {rows, config.width}, Parameter::Start::kZeros);
  };
  if (!transformer)
    fixed_vectors = vectors = declare_matrix("vectors", spec.learns_vectors, spec.words);
  if (spec.learns_vectors && (spec.clusters_offline() || spec.learns_to_dispatch()))
    fixed_vectors = declare_matrix("first_vectors", false, spec.words);
  if (spec.clusters_offline()) centroids = declare_matrix("centroids", false, config.clusters);

  if (spec.learns_to_dispatch() && transformer) {
    trunk_dispatcher.emplace(unit("dispatcher", true, Unit::Role::kHead), "dispatcher.policy",
                             config.width, 0, config.clusters + 1, Dispatcher::policy_gain(config));
  } else if (spec.learns_to_dispatch()) {
    dispatcher.emplace(unit("dispatcher", true, Unit::Role::kHead), body_, spec, *fixed_vectors);
  }
  if (config.is_routed() && !config.has_fixed_paths())
    agents.emplace(unit("agents", true, Unit::Role::kHead), spec);
  if (config.encoder == SentenceEncoder::kLstm)
    lstm.emplace(body_, "lstm", config.width, config.lstm_width);
}

void RoutingNetwork::initialize(uint64_t seed, const at::Tensor& first_vectors) const {
  draw_first_weights(bounds_, seed);
  if (agents) agents->initialize_table(seed);
  if (transformer) return;
  vectors->value.copy_(first_vectors);
  fixed_vectors->value.copy_(first_vectors);
}

std::vector<int> RoutingNetwork::actions_by_layer() const {
  std::vector<int> actions(spec_->learns_to_dispatch() ? 1 : 0, spec_->routing.clusters);
  if (agents) actions.resize(actions.size() + spec_->routing.depth, spec_->routing.actions());
  return actions;
}

at::Tensor RoutingNetwork::premise_sums(PairBatch batch) const {
  const Tokens tokens(premises_of(batch));
  return sum_rows(tokens.count, tokens.sentence, fixed_vectors->value, tokens.words);
}

std::vector<int32_t> RoutingNetwork::fixed_clusters(PairBatch batch) const {
  std::vector<int32_t> clusters(batch.size());
  if (centroids != nullptr) {
    const Points means{spec_->routing.width, floats_on_host(centroids->value)};
    const Points premises{means.width, floats_on_host(premise_sums(batch))};
    for (size_t i = 0; i < batch.size(); ++i)
      clusters[i] = static_cast<int32_t>(nearest(means, premises[i]).index);
  } else if (spec_->routing.dispatcher == DispatcherKind::kSignature) {
    // One that training never saw goes with the most frequent.
    const std::vector<std::string>& known = spec_->signatures;
    for (size_t i = 0; i < batch.size(); ++i) {
      const auto found = std::ranges::find(known, batch[i].signature);
      clusters[i] = found == known.end() ? 0 : static_cast<int32_t>(found - known.begin());
    }
  }
  return clusters;
}

}  // namespace modex
