#include "checkpoint/new_folder.h"
#include "core/log.h"
#include "infer/export/export.h"
#include "infer/export/hub_tokenizer.h"
#include "infer/export/onnx/network.h"
#include "text/slot_label.h"
#include "text/unicode.h"

namespace modex {
namespace {

/// What works on the text itself, and so has no place in a graph.
std::vector<std::string> rules_on_text(const NluSpec& spec) {
  std::vector<std::string> found;
  for (const Domain& domain : spec.domains) {
    for (const EntityRule& rule : domain.entity_rules) {
      if (rule.kind != RuleKind::kSynonym)
        found.push_back(format_text("{} of {}", rule.describe(), domain.name));
    }
    if (!domain.affixes.empty()) found.push_back("the affixes of " + domain.name);
  }
  return found;
}

/// As [entity, phrase, value], of which the first that fits holds.
Json synonyms_of(const Domain& domain) {
  Json synonyms = Json::array();
  for (const bool own_values : {false, true}) {
    for (const EntityRule& rule : domain.entity_rules) {
      if (rule.kind != RuleKind::kSynonym || rule.entries.empty()) continue;
      for (const std::string& phrase : own_values ? std::vector{rule.value} : rule.entries)
        synonyms.push_back({rule.entity, phrase_key(decode_utf8(phrase)), rule.value});
    }
  }
  return synonyms;
}

Json onnx_labels(const ShardedNluModel& model) {
  const NluSpec& spec = model.spec();
  const Tokenizer::SpecialIds ids = model.tokenizer().special_ids();
  Json labels = {{"first_id", ids.first},
                 {"last_id", ids.last},
                 {"most_ids", spec.encoder.longest_sequence()},
                 {"slot_penalty", spec.slot_penalty}};
  const std::vector<Branch>& branches = model.network().branches();
  for (const Branch& branch : branches) {
    for (const auto& [domain, name] : branch.intents)
      labels["intents"].push_back({{"name", name}, {"domain", domain}});
  }
  for (size_t index = 0; const Domain& domain : spec.domains) {
    Json slots = Json::array();
    for (const std::string& slot : branches[spec.heads_per_domain ? index++ : 0].slots) {
      const auto [entity, role, group] = SlotLabel::parse(slot);
      Json& label = slots.emplace_back(Json{{"entity", entity}});
      if (!role.empty()) label["role"] = role;
      if (!group.empty()) label["group"] = group;
    }
    labels["domains"][domain.name] = {{"slots", slots}, {"synonyms", synonyms_of(domain)}};
  }
  return labels;
}

}  // namespace

void export_onnx(const fs::path& model, const fs::path& out, bool without_rules) {
  check_not_int8(model);
  const NluSpec spec = NluDescription::read(model).spec;
  if (spec.is_classifier()) throw InputError("{} is only a domain classifier", model.string());
  const std::vector<std::string> rules = rules_on_text(spec);
  if (!rules.empty() && !without_rules) {
    throw InputError(
        "an ONNX graph cannot hold {}. Give --without-rules to leave them out, which changes the "
        "entities that are found, or use `modex serve`",
        listing(rules, 20));
  }
  const auto alone = make_local_communicator();
  write_new_folder(out, [&](const fs::path& staged) {
    const auto loaded = ShardedNluModel::load(model, {alone.get()});
    write_json(staged / "labels.json", onnx_labels(*loaded));
    write_tokenizer_json(loaded->description().tokenizer, staged / "tokenizer.json");
    onnx::Graph graph(staged / "model.onnx");
    onnx::add_network(graph, *loaded);
    graph.finish();
  });
  if (!rules.empty()) note("left out " + listing(rules, 20));
}

}  // namespace modex
