#include "run/release/entity_update.h"

#include <algorithm>

#include "core/format.h"
#include "core/log.h"

namespace modex {
namespace {

void name_kept_rules(const Domain& before, const EntityRules& given) {
  std::vector<std::string> kept;
  for (const EntityRule& rule : before.entity_rules) {
    if (!rule.entries.empty() &&
        !std::ranges::binary_search(given, rule.key(), {}, &EntityRule::key))
      kept.push_back(rule.describe());
  }
  if (kept.empty()) return;
  note(
      format_text("'{}' keeps what the data does not mention: {}. To remove a rule, give it "
                  "without examples",
                  before.name, listing(kept)));
}

}  // namespace

void inherit_entities(std::span<Domain> data, std::span<const Domain> known, bool adds_rows,
                      bool speaks) {
  for (Domain& domain : data) {
    const auto before = std::ranges::find(known, domain.name, &Domain::name);
    if (before == known.end()) continue;
    if (speaks && !adds_rows) name_kept_rules(*before, domain.entity_rules);
    domain.entity_rules = updated_rules(before->entity_rules, domain.entity_rules, adds_rows);
    if (adds_rows) domain.affixes.add(before->affixes);
    // The same rows leave a domain untrained, and its head must see words cut as it learned them.
    if (domain.fingerprint == before->fingerprint) domain.affixes = before->affixes;
  }
}

}  // namespace modex
