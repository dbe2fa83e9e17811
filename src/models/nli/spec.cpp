#include "models/nli/spec.h"

#include <algorithm>
#include <cmath>

#include "core/json.h"

namespace modex {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RoutingConfig::Autoencoder, alpha, width, bottleneck, words,
                                   normalize, linear)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RoutingConfig, encoder, width, lstm_width, classifier_width,
                                   features, depth, modules, layout, pass, policy, storage,
                                   dispatcher, clusters, cluster_sample, autoencoder, learner,
                                   gumbel_estimator, reward, collaboration, collaboration_window,
                                   table_rate, first_epsilon, last_epsilon, balance)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PairTransformer, name, revision, shape, second_segment,
                                   mean_tokens)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NliSpec, routing, words, training_words, learns_vectors,
                                   signatures)

namespace {

// The paper's best on average, and its limit.
constexpr int kOfflineClusters = 5;
constexpr int kLearnedClusters = 20;

}  // namespace

void NliSpec::resolve() {
  if (routing.lstm_width == RoutingConfig::kAuto) routing.lstm_width = routing.width;
  routing.storage = routing.uses_tables() ? PolicyStorage::kTable : PolicyStorage::kNetwork;
  if (!routing.is_routed()) routing.modules = 1;
  if (routing.encoder == SentenceEncoder::kLstm || (transformer && !routing.is_routed()))
    routing.depth = 0;
  if (routing.dispatcher == DispatcherKind::kNone) routing.clusters = 1;
  if (routing.dispatcher == DispatcherKind::kSignature)
    routing.clusters = static_cast<int>(signatures.size());
  if (routing.clusters != RoutingConfig::kAuto) return;
  routing.clusters = clusters_offline() ? kOfflineClusters : kLearnedClusters;
  if (routing.has_fixed_paths()) routing.clusters = routing.modules;
}

void NliSpec::check() const {
  check_routing(routing);
  if (!transformer) return;
  if (!transformer->shape.is_valid()) throw InputError("the encoder's sizes do not fit together");
  if (routing.depth < transformer->shape.layers) return;
  throw InputError(
      "routing.depth is {}, but {} has {} layers, and at least the first must be shared",
      routing.depth, transformer->name, transformer->shape.layers);
}

int64_t NliSpec::autoencoder_words() const {
  const int64_t most = routing.autoencoder.words;
  return most > 0 ? std::min(most + 1, training_words) : training_words;
}

bool NliSpec::falls_back_for(const std::string& signature) const {
  return routing.dispatcher == DispatcherKind::kSignature &&
         std::ranges::find(signatures, signature) == signatures.end();
}

Json nli_spec_to_json(const NliSpec& spec) {
  Json json = spec;
  if (spec.transformer) json["transformer"] = *spec.transformer;
  return json;
}

NliSpec nli_spec_from_json(const Json& json) {
  Json complete = json;
  // Models from before all_paths have no such key.
  complete.at("routing").emplace("balance", RoutingConfig{}.balance);
  auto spec = complete.get<NliSpec>();
  if (json.contains("transformer")) spec.transformer = json["transformer"].get<PairTransformer>();
  spec.check();
  return spec;
}

}  // namespace modex
