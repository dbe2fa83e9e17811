#include "models/nlu/spec.h"

#include <algorithm>
#include <set>

#include "core/format.h"
#include "core/json.h"
#include "text/entity_json.h"

namespace modex {

// These names are the keys of manifest.json, which calls `expert_rank` "rank".
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MadeSplits, seed, dev, test)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Domain, name, intents, slots, utterances, words, fingerprint,
                                   made_splits)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Gate, domain, families)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Calibration, slope, intercept, similarity_edge, similarity_range,
                                   threshold, longest_row)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NluSpec, architecture, encoder_name, encoder, shared_layers,
                                   heads_per_domain, out_of_domain_label, frozen_embeddings,
                                   domains, gates, top_k, whole_encoders, router, mixing, fallback,
                                   slot_penalty, expert_rank)

std::vector<Branch> NluSpec::branches() const {
  std::vector<Branch> result;
  for (const Domain& domain : domains) {
    if (heads_per_domain || result.empty())
      result.push_back({.name = heads_per_domain ? domain.name : "all"});
    Branch& branch = result.back();
    for (const std::string& intent : domain.intents)
      branch.intents.push_back({domain.name, intent});
    branch.slots.insert(branch.slots.end(), domain.slots.begin(), domain.slots.end());
    branch.affixes.add(domain.affixes);
    branch.load += domain.words + (2 * domain.utterances);
  }
  int experts = 0;
  for (Branch& branch : result) {
    if (const auto gate = std::ranges::find(gates, branch.name, &Gate::domain); gate != gates.end())
      branch.families = gate->families;
    branch.first_expert = experts;
    experts += branch.experts();
    std::ranges::sort(branch.slots);
    branch.slots.erase(std::ranges::unique(branch.slots).begin(), branch.slots.end());
  }
  return result;
}

std::vector<IntentLabel> NluSpec::router_classes() const {
  std::vector<IntentLabel> classes;
  for (const Domain& domain : domains) {
    if (router != RouterKind::kIntents) {
      classes.push_back({domain.name, ""});
      continue;
    }
    for (const std::string& intent : domain.intents) classes.push_back({domain.name, intent});
  }
  if (router == RouterKind::kIntents) classes.emplace_back();
  return classes;
}

std::vector<int64_t> NluSpec::expert_loads() const {
  std::vector<int64_t> loads;
  for (const Branch& branch : branches()) {
    loads.insert(loads.end(), branch.experts(),
                 branch.load * copies_per_token(branch) / branch.experts());
  }
  return loads;
}

int NluSpec::copies_per_token(const Branch& branch) const {
  const std::set<int> families(branch.families.begin(), branch.families.end());
  return std::min(top_k, static_cast<int>(families.size()));
}

std::string NluSpec::describe_gates() const {
  std::vector<std::string> counts(gates.size());
  std::ranges::transform(gates, counts.begin(), [](const Gate& gate) {
    return format_text("{} {}", gate.domain, gate.families.size());
  });
  return format_text("top {} of the experts of {}", top_k, listing(counts, 20));
}

std::optional<int> NluSpec::find_domain(const std::string& name) const {
  const auto found = std::ranges::lower_bound(domains, name, {}, &Domain::name);
  if (found == domains.end() || found->name != name) return std::nullopt;
  return static_cast<int>(found - domains.begin());
}

std::vector<std::string> names_of(const std::vector<Domain>& domains) {
  std::vector<std::string> names(domains.size());
  std::ranges::transform(domains, names.begin(), &Domain::name);
  return names;
}

Json calibration_to_json(const std::optional<Calibration>& calibration) {
  return calibration ? Json(*calibration) : Json();
}

std::optional<Calibration> calibration_from_json(const Json& json) {
  if (json.is_null()) return std::nullopt;
  return json.get<Calibration>();
}

Json nlu_spec_to_json(const NluSpec& spec) {
  Json json = spec;
  if (spec.calibration) json["calibration"] = *spec.calibration;
  if (spec.int8) json["int8"] = true;
  json.erase("expert_rank");
  json["rank"] = spec.expert_rank;
  for (size_t i = 0; Json& domain : json["domains"])
    domain.update(entity_fields(spec.domains[i++]));
  if (!spec.encoder_revision.empty()) json["encoder_revision"] = spec.encoder_revision;
  return json;
}

NluSpec nlu_spec_from_json(const Json& json) {
  // What earlier versions leave out.
  Json whole = {{"gates", Json::array()},
                {"top_k", 1},
                {"whole_encoders", false},
                {"router", json.at("heads_per_domain") == true ? "head" : "none"},
                {"mixing", 1},
                {"fallback", "experts"},
                {"slot_penalty", 0},
                {"expert_rank", json.value("rank", 0)}};
  whole.update(json);
  for (Json& domain : whole.at("domains")) domain.emplace("made_splits", MadeSplits{});
  auto spec = whole.get<NluSpec>();
  for (size_t i = 0; Domain& domain : spec.domains)
    read_entity_fields(json["domains"][i++], domain);
  spec.int8 = json.value("int8", false);
  spec.encoder_revision = json.value("encoder_revision", "");
  const bool gated_well = std::ranges::all_of(spec.gates, [&](const Gate& gate) {
    return spec.has_experts() && !spec.whole_encoders && spec.heads_per_domain &&
           gate.families.size() > 1 &&
           std::ranges::count(spec.domains, gate.domain, &Domain::name) == 1;
  });
  spec.calibration = calibration_from_json(json.value("calibration", Json()));
  const bool labelled = std::ranges::none_of(
      spec.domains, [](const Domain& domain) { return domain.intents.empty(); });
  const bool routed_well =
      spec.heads_per_domain ? spec.router != RouterKind::kNone && spec.router != RouterKind::kAuto
                            : spec.router == RouterKind::kNone && !spec.has_experts();
  const bool mixed_well =
      spec.mixing == 1 || (spec.mixing > 1 && spec.has_experts() && !spec.whole_encoders);
  if (!routed_well || !mixed_well || (spec.whole_encoders && spec.shared_layers > 0) ||
      !spec.encoder.is_valid() || spec.shared_layers < 0 ||
      spec.shared_layers > spec.encoder.layers || spec.domains.empty() || !labelled ||
      !gated_well || spec.top_k < 1 || spec.expert_rank < 0 ||
      (spec.expert_rank > 0 && spec.whole_encoders) ||
      (spec.has_adapters() &&
       (spec.expert_rank == 0 || spec.shared_layers != spec.encoder.layers))) {
    throw InputError("the manifest does not describe a possible model");
  }
  return spec;
}

}  // namespace modex
