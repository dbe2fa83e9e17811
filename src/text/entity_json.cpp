#include "text/entity_json.h"

namespace modex {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EntityRule, kind, entity, value, entries)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Affixes, prefixes, suffixes)

Json rules_to_json(const EntityRules& rules) { return rules; }

EntityRules rules_from_json(const Json& json) { return merged_rules(json.get<EntityRules>()); }

Json entity_fields(const Domain& domain) {
  Json fields = Json::object();
  if (!domain.entity_rules.empty()) fields["entity_rules"] = rules_to_json(domain.entity_rules);
  if (!domain.affixes.empty()) fields["affixes"] = domain.affixes;
  return fields;
}

void read_entity_fields(const Json& json, Domain& domain) {
  if (json.contains("entity_rules")) domain.entity_rules = rules_from_json(json["entity_rules"]);
  if (json.contains("affixes")) domain.affixes.add(json["affixes"].get<Affixes>());
}

}  // namespace modex
