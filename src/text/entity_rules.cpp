#include "text/entity_rules.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "text/unicode.h"

namespace modex {

std::string EntityRule::describe() const {
  return format_text("the {} '{}'", kind, kind == RuleKind::kSynonym ? value : entity);
}

std::string phrase_key(std::u32string_view phrase) {
  std::u32string key;
  for (const char32_t c : decode_utf8(to_nfc(encode_utf8(trim(phrase))))) {
    if (!is_space(c)) {
      key += to_lower(c);
    } else if (!key.ends_with(U' ')) {
      key += U' ';
    }
  }
  return encode_utf8(key);
}

EntityRules merged_rules(EntityRules rules) {
  std::ranges::sort(rules, {}, &EntityRule::key);
  EntityRules merged;
  for (EntityRule& rule : rules) {
    if (merged.empty() || merged.back().key() != rule.key()) {
      merged.push_back(std::move(rule));
    } else {
      std::ranges::move(rule.entries, std::back_inserter(merged.back().entries));
    }
  }
  for (EntityRule& rule : merged) {
    std::ranges::sort(rule.entries);
    rule.entries.erase(std::ranges::unique(rule.entries).begin(), rule.entries.end());
  }
  return merged;
}

EntityRules updated_rules(EntityRules before, const EntityRules& given, bool adds) {
  std::map<std::string, std::set<std::string>> phrases_by_entity;
  for (const EntityRule& rule : given) {
    if (rule.kind != RuleKind::kSynonym) continue;
    for (const std::string& entry : rule.entries)
      phrases_by_entity[rule.entity].insert(phrase_key(decode_utf8(entry)));
  }
  std::erase_if(before, [&](const EntityRule& rule) {
    return !adds && std::ranges::binary_search(given, rule.key(), {}, &EntityRule::key);
  });
  for (EntityRule& rule : before) {
    if (rule.kind != RuleKind::kSynonym) continue;
    const std::set<std::string>& phrases = phrases_by_entity[rule.entity];
    std::erase_if(rule.entries, [&](const std::string& entry) {
      return phrases.contains(phrase_key(decode_utf8(entry)));
    });
  }
  before.insert(before.end(), given.begin(), given.end());
  return merged_rules(std::move(before));
}

}  // namespace modex
