#include "train/nlu/first_weights.h"

#include <cmath>
#include <map>

#include "checkpoint/manifest.h"
#include "checkpoint/model_files.h"
#include "core/format.h"
#include "models/encoders/pretrained.h"
#include "nn/safetensors.h"

namespace modex {
namespace {

/// What each row of a tensor stands for. No two are alike.
using RowNames = std::vector<std::string>;

RowNames row_names(const NluSpec& spec, const std::string& domain_name,
                   const Parameter& parameter) {
  RowNames names;
  if (parameter.name.starts_with(Router::kUnit)) {
    for (const auto& [domain, intent] : spec.router_classes())
      names.push_back(format_text("{}:{}{}", domain.size(), domain, intent));
    return names;
  }
  const Domain& domain = *std::ranges::find(spec.domains, domain_name, &Domain::name);
  if (parameter.name.starts_with("intent")) {
    for (const std::string& intent : domain.intents) names.push_back("+" + intent);
    if (spec.out_of_domain_label) names.emplace_back("-");
    return names;
  }
  names.emplace_back("O");
  for (const std::string& slot : domain.slots) names.insert(names.end(), {"B" + slot, "I" + slot});
  return names;
}

void inherit_rows(const Unit& unit, const std::string& domain, const MinorUpdate& update) {
  const fs::path base = update.base;
  verify_file(Manifest::read(base).files, base, weights_file(unit.name));
  SafetensorsReader reader(base / weights_file(unit.name));
  for (const Parameter& parameter : unit.parameters) {
    const RowNames before = row_names(update.before, domain, parameter);
    std::vector<int64_t> shape = parameter.shape;
    shape[0] = std::ssize(before);
    const at::Tensor old = parameter.value.new_empty(shape);
    reader.read_into(parameter.name, old);
    std::map<std::string_view, int64_t> old_rows;
    for (const std::string& name : before) old_rows.emplace(name, std::ssize(old_rows));
    for (int64_t row = 0; const std::string& name : row_names(update.after, domain, parameter)) {
      if (const auto found = old_rows.find(name); found != old_rows.end())
        parameter.value[row].copy_(old[found->second]);
      ++row;
    }
  }
}

bool predicts_labels(const Unit& unit) {
  return unit.name == Router::kUnit || unit.name.starts_with("heads.");
}

/// Gives a head's logits unit variance. Small weights can express how common each label is only if
/// all states point one way, and a scratch encoder that has collapsed so takes epochs to recover.
void widen(const Unit& head) {
  if (!head.held()) return;
  for (const Parameter& parameter : head.parameters) {
    if (parameter.start != Parameter::Start::kNormal) continue;
    const auto inputs = static_cast<double>(parameter.shape.back());
    parameter.value.mul_(1 / (Parameter::kFirstDeviation * std::sqrt(inputs)));
  }
  head.round_values();
}

}  // namespace

void set_first_weights(const ShardedNluModel& model, uint64_t seed, const std::string& pretrained,
                       const UnitSet& units) {
  const UnitRegistry& registry = model.registry();
  const bool learns_from_scratch = !model.spec().frozen_embeddings &&
                                   std::ranges::any_of(registry.units(), [&](const Unit& unit) {
                                     return units(unit) && unit.role != Unit::Role::kHead;
                                   });
  for (const Unit& unit : registry.units()) {
    const bool never_pretrained =
        unit.role == Unit::Role::kHead || is_delta(unit.parameters.front().name);
    if (!units(unit) || !(pretrained.empty() || never_pretrained)) continue;
    unit.initialize(seed);
    if (learns_from_scratch && predicts_labels(unit)) widen(unit);
  }
  if (!pretrained.empty()) load_pretrained(registry, pretrained, units);
}

void inherit_weights(const ShardedNluModel& model, const MinorUpdate& update, uint64_t seed,
                     const std::string& pretrained) {
  const std::vector<Branch>& branches = model.network().branches();
  const auto afresh = [&](const Unit& unit) {
    return unit.branch && update.starts_afresh(branches[*unit.branch].name);
  };
  const auto relabelled = [&](const Unit& unit) {
    if (!unit.branch) return unit.name == Router::kUnit;
    const Branch& branch = branches[*unit.branch];
    return unit.name == heads_unit_name(branch) && update.trains(branch.name) && !afresh(unit);
  };
  const auto fresh = [&](const Unit& unit) { return afresh(unit) || relabelled(unit); };
  set_first_weights(model, seed, pretrained, fresh);
  load_units(model.registry(), update.base, std::not_fn(fresh));
  for (const Unit& unit : model.registry().units()) {
    if (relabelled(unit))
      inherit_rows(unit, unit.branch ? branches[*unit.branch].name : "", update);
  }
}

}  // namespace modex
