#include "train/nlu/cost.h"

#include "models/nlu/model.h"
#include "text/tags.h"

namespace modex {

int64_t encoder_flops(const NluSpec& spec, const Example& example, bool minor_update) {
  const EncoderShape& shape = spec.encoder;
  const int64_t tokens = std::ssize(example.ids);
  const int64_t routes = std::ssize(example.routes());
  const int64_t layer = forward_flops(shape, 1, tokens);
  const int64_t above = routes * spec.expert_layers();
  const int64_t deltas = 3 * above * 2 * tokens * shape.network_weights(spec.expert_rank);
  if (minor_update && spec.has_adapters()) return deltas;
  if (minor_update && !spec.whole_encoders) {
    if (!spec.has_experts()) return 0;
    const int64_t attention = layer - (2 * tokens * shape.network_weights(shape.inner_width));
    const int64_t attention_weights = 8 * tokens * shape.width * shape.width;
    const int64_t frozen_network = spec.expert_rank > 0 ? layer - attention : 0;
    // The lowest attention has no backward pass at all.
    return deltas + (above * ((3 * layer) - attention_weights - frozen_network)) -
           (routes * ((2 * attention) - attention_weights));
  }
  // Frozen embeddings take no gradient from the first layer.
  const bool frozen = spec.frozen_embeddings || minor_update;
  const int64_t spared = frozen ? 6 * tokens * shape.width * shape.width : 0;
  return deltas + (3 * (spec.shared_layers + (spec.has_adapters() ? 0 : above)) * layer) - spared;
}

int64_t head_flops(const NluSpec& spec, const std::vector<Branch>& branches,
                   const Example& example) {
  size_t outputs = spec.is_classifier() ? branches.size() : 0;
  if (!spec.is_classifier()) {
    for (const int32_t branch : example.routes()) outputs += branches[branch].intents.size();
    outputs += example.words.size() * tag_count(branches[example.branch].slots.size());
  }
  return 6 * spec.encoder.width * static_cast<int64_t>(outputs);
}

Footprint footprint_of(const NluSpec& spec, const UnitRegistry& registry) {
  int64_t all = 0;
  int64_t shared = 0;
  int64_t own = 0;
  for (const Unit& unit : registry.units()) {
    if (!unit.branch && unit.name.ends_with("embeddings")) continue;
    all += unit.parameter_count();
    if (unit.name == Router::kUnit || is_of_classifier(unit)) continue;
    (unit.branch && spec.heads_per_domain ? own : shared) += unit.parameter_count();
  }
  const double of_one_domain =
      static_cast<double>(shared) +
      (static_cast<double>(own) / static_cast<double>(spec.domains.size()));
  return {all, of_one_domain > 0 ? static_cast<double>(shared) / of_one_domain : 0};
}

}  // namespace modex
