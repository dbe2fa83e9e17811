#include "models/nlu/spec.h"

#include <algorithm>

#include "core/json.h"

namespace modex {

// These names are the keys of manifest.json.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EncoderShape, vocabulary, width, layers, heads, inner_width,
                                   positions, first_position, norm_epsilon)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Domain, name, intents, slots, utterances, words, fingerprint)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ModelSpec, architecture, encoder_name, encoder, shared_layers,
                                   heads_per_domain, out_of_domain_label, frozen_embeddings,
                                   domains)

std::vector<Branch> ModelSpec::branches() const {
  std::vector<Branch> result;
  for (const Domain& domain : domains) {
    if (heads_per_domain || result.empty())
      result.push_back({.name = heads_per_domain ? domain.name : "all"});
    Branch& branch = result.back();
    for (const std::string& intent : domain.intents)
      branch.intents.push_back({domain.name, intent});
    branch.slots.insert(branch.slots.end(), domain.slots.begin(), domain.slots.end());
    branch.load += domain.words + (2 * domain.utterances);
  }
  for (Branch& branch : result) {
    std::ranges::sort(branch.slots);
    branch.slots.erase(std::ranges::unique(branch.slots).begin(), branch.slots.end());
  }
  return result;
}

std::vector<int64_t> ModelSpec::branch_loads() const {
  std::vector<int64_t> loads;
  for (const Branch& branch : branches()) loads.push_back(branch.load);
  return loads;
}

ModelSpec make_spec(const ModelConfig& config, const EncoderShape& encoder,
                    std::vector<Domain> domains) {
  const bool hybrid = config.architecture == "hybrid";
  if (hybrid && encoder.layers < 2) {
    throw InputError("model.architecture is hybrid, which needs an encoder of 2 or more layers");
  }
  return {.architecture = config.architecture,
          .encoder_name = config.encoder,
          .encoder = encoder,
          .shared_layers = hybrid ? (encoder.layers + 1) / 2 : encoder.layers,
          .heads_per_domain = hybrid,
          .out_of_domain_label = hybrid && config.ood_ratio > 0 && domains.size() > 1,
          .frozen_embeddings = config.encoder != "scratch",
          .domains = std::move(domains)};
}

Json spec_to_json(const ModelSpec& spec) { return spec; }

ModelSpec spec_from_json(const Json& json) {
  auto spec = json.get<ModelSpec>();
  const bool labelled = std::ranges::none_of(
      spec.domains, [](const Domain& domain) { return domain.intents.empty(); });
  if (!spec.encoder.is_valid() || spec.shared_layers < 0 ||
      spec.shared_layers > spec.encoder.layers || spec.domains.empty() || !labelled) {
    throw InputError("the manifest does not describe a possible model");
  }
  return spec;
}

}  // namespace modex
