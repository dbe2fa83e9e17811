#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "text/entity_rules.h"
#include "text/utterance.h"

namespace re2 {
class RE2;
}

namespace modex {

/// Applies a domain's rules to texts, in any case. Safe to use from several threads.
class EntityMatcher {
 public:
  /// Throws an InputError for a pattern that RE2 does not take.
  explicit EntityMatcher(const EntityRules& rules);

  /// What the lookups and regexes find up to the end of `words`, named by entity. The longest come
  /// first, and they may overlap. A lookup matches only whole `words`.
  std::vector<Slot> matches(std::u32string_view text, std::span<const Range> words) const;
  /// What a synonym turns an entity's phrase into.
  std::optional<std::string> value_of(const std::string& entity, std::u32string_view phrase) const;

 private:
  struct Regex {
    std::string entity;
    std::shared_ptr<const re2::RE2> pattern;
  };

  void match_lookups(std::u32string_view text, std::span<const Range> words,
                     std::vector<Slot>& found) const;
  void match_regexes(std::u32string_view text, int32_t end, std::vector<Slot>& found) const;

  /// Each phrase's key and entity, sorted. As one regex, a large table would outgrow RE2's memory.
  std::vector<std::pair<std::string, std::string>> lookups_;
  std::vector<Regex> regexes_;
  /// By entity and phrase's key.
  std::map<std::pair<std::string, std::string>, std::string> synonyms_;
};

/// Throws an InputError if RE2 does not take one of a regex's patterns.
void check_patterns(const EntityRule& regex);

}  // namespace modex
