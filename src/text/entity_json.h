#pragma once

#include "core/json.h"
#include "text/domain.h"

// How stores, models and exports hold a domain's rules and affixes. docs/formats.md describes it.
namespace modex {

Json rules_to_json(const EntityRules& rules);
EntityRules rules_from_json(const Json& json);

/// The fields `entity_rules` and `affixes`, each only if the domain has any.
Json entity_fields(const Domain& domain);
void read_entity_fields(const Json& json, Domain& domain);

}  // namespace modex
