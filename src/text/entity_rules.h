#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "core/enums.h"

namespace modex {

enum class RuleKind : uint8_t { kSynonym, kLookup, kRegex };
constexpr auto enum_names(RuleKind /*any*/) { return name_list("synonym", "lookup", "regex"); }

/// What a source says of an entity besides its rows.
struct EntityRule {
  RuleKind kind = RuleKind::kSynonym;
  /// Empty for a synonym that holds for every entity.
  std::string entity;
  /// What a synonym's entries stand for.
  std::string value;
  /// Phrases, or a regex's patterns.
  std::vector<std::string> entries;

  /// What tells it from its domain's other rules.
  auto key() const { return std::tie(kind, entity, value); }
  /// As in "the lookup 'city'".
  std::string describe() const;
  bool operator==(const EntityRule&) const = default;
  static auto fields(auto& self) {
    return std::tie(self.kind, self.entity, self.value, self.entries);
  }
};

using EntityRules = std::vector<EntityRule>;
using RulesByDomain = std::map<std::string, EntityRules>;

/// Equal for phrases that differ only in case, in the kind of space and in how accents are written.
std::string phrase_key(std::u32string_view phrase);

/// One rule for each key, in order, with its entries sorted and distinct. Stores and models hold
/// them so, whatever the order of their source.
EntityRules merged_rules(EntityRules rules);

/// A domain's rules after an update. A `given` rule replaces the one with its key, or with `adds`
/// joins it. A phrase that it gives a new value loses its old one.
EntityRules updated_rules(EntityRules before, const EntityRules& given, bool adds);

}  // namespace modex
