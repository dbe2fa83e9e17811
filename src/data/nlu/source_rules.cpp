#include "data/nlu/source_rules.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "core/format.h"
#include "core/json.h"
#include "text/entity_matcher.h"
#include "text/slot_label.h"
#include "text/unicode.h"
#include "text/words.h"

namespace modex {
namespace {

using DomainNames = std::set<std::string>;

/// Which domains' rows have which labels.
class LabelUses {
 public:
  explicit LabelUses(const SourceRules::Rows& rows) {
    rows([&](Split /*any*/, const Utterance& row) {
      all_.insert(row.domain);
      intents_.insert(row.intent);
      const std::u32string text = row.slots.empty() ? U"" : decode_utf8(row.text);
      for (const auto& [name, range] : row.slots) {
        of_entity_[SlotLabel::parse(name).entity].insert(row.domain);
        of_phrase_[phrase_key(text.substr(range.begin, range.end - range.begin))].insert(
            row.domain);
      }
    });
  }

  bool labels(const std::string& domain, const std::string& entity) const {
    const auto found = of_entity_.find(entity);
    return found != of_entity_.end() && found->second.contains(domain);
  }

  /// Rasa lets a regex be a hint for an intent.
  bool is_for_an_intent(const EntityRule& rule) const {
    return rule.kind == RuleKind::kRegex && intents_.contains(rule.entity) &&
           !of_entity_.contains(rule.entity);
  }

  /// A rule stays with its file's `own` domains if it can, so that teams do not affect each other.
  DomainNames domains_for(const EntityRule& rule, const DomainNames& own) const {
    const DomainNames& near = own.empty() ? all_ : own;
    DomainNames users = users_of(rule);
    DomainNames near_users;
    std::ranges::set_intersection(near, users, std::inserter(near_users, near_users.end()));
    if (!rule.entity.empty() && !users.empty()) return near_users.empty() ? users : near_users;
    if (!near_users.empty()) return near;
    users.insert(near.begin(), near.end());
    return users;
  }

 private:
  using Index = std::map<std::string, DomainNames>;

  DomainNames users_of(const EntityRule& rule) const {
    DomainNames users;
    const auto add = [&](const Index& index, const std::string& key) {
      if (const auto found = index.find(key); found != index.end())
        users.insert(found->second.begin(), found->second.end());
    };
    add(of_entity_, rule.entity);
    if (!rule.entity.empty()) return users;
    add(of_phrase_, phrase_key(decode_utf8(rule.value)));
    for (const std::string& entry : rule.entries) add(of_phrase_, phrase_key(decode_utf8(entry)));
    return users;
  }

  DomainNames all_;
  std::set<std::string> intents_;
  Index of_entity_;
  Index of_phrase_;
};

void warn_of_two_values(const RulesByDomain& rules, ImportLog& log) {
  std::set<std::string> clashes;
  for (const auto& [domain, own] : rules) {
    std::map<std::pair<std::string, std::string>, std::string> values;
    for (const EntityRule& rule : own) {
      if (rule.kind != RuleKind::kSynonym) continue;
      for (const std::string& entry : rule.entries) {
        const std::string key = phrase_key(decode_utf8(entry));
        const std::string& first = values.try_emplace({rule.entity, key}, rule.value).first->second;
        if (first != rule.value)
          clashes.insert(format_text("'{}' is '{}' and not '{}'", key, first, rule.value));
      }
    }
  }
  if (clashes.empty()) return;
  log.remark("warning: synonyms give a phrase two values, and the first in order is used: " +
             listing({clashes.begin(), clashes.end()}));
}

// A pattern that was only a hint to another trainer may be far too wide to find entities with.
void warn_of_unlabelled_matches(const RulesByDomain& rules, const LabelUses& uses,
                                const SourceRules::Rows& rows, ImportLog& log) {
  const std::map<std::string, EntityMatcher> matchers(rules.begin(), rules.end());
  std::map<std::string, std::pair<int64_t, std::string>> strays;
  rows([&](Split /*any*/, const Utterance& row) {
    const auto matcher = matchers.find(row.domain);
    if (matcher == matchers.end()) return;
    const std::u32string text = decode_utf8(row.text);
    for (const Slot& match : matcher->second.matches(text, split_words(text))) {
      const auto covers = [&](const Slot& slot) {
        return slot.range.begin <= match.range.begin && match.range.end <= slot.range.end;
      };
      if (!uses.labels(row.domain, match.name) || std::ranges::any_of(row.slots, covers)) continue;
      auto& [count, example] = strays[match.name];
      if (count++ > 0) continue;
      example = format_text("{} in {}", Json(excerpt_of(slice(row.text, match.range), 40)).dump(),
                            Json(excerpt_of(row.text, 60)).dump());
    }
  });
  for (const auto& [entity, stray] : strays) {
    log.remark(format_text(
        "warning: a lookup or regex finds '{}' in {} that the rows do not label, such as {}. "
        "Predictions will have it there too",
        entity, count_of(stray.first, "place"), stray.second));
  }
}

void add_rule(EntityRules& rules, EntityRule rule) {
  if (rules.empty() || rules.back().key() != rule.key()) return rules.push_back(std::move(rule));
  std::ranges::move(rule.entries, std::back_inserter(rules.back().entries));
}

}  // namespace

void SourceRules::count(const EntityRule& rule) {
  entries_ += rule.entries.size();
  if (rule.kind == RuleKind::kRegex) regexes_ += rule.entries.size();
  if (regexes_ > kMostRegexes)
    throw LimitError("there are more regexes than the limit of {}", kMostRegexes);
  if (entries_ > kMostRuleEntries) {
    throw LimitError("lookups and synonyms have more phrases than the limit of {}",
                     kMostRuleEntries);
  }
}

void SourceRules::add(const SourceFile& file, EntityRule rule) {
  count(rule);
  add_rule(of_files_[&file], std::move(rule));
}

void SourceRules::add(uint32_t group, EntityRule rule) {
  count(rule);
  add_rule(of_groups_[group], std::move(rule));
}

void SourceRules::add(const RulesByDomain& rules) {
  for (const auto& [domain, own] : rules) {
    for (const EntityRule& rule : own) count(of_domains_[domain].emplace_back(rule));
  }
}

RulesByDomain SourceRules::assign(std::span<const LabelGroup> groups, const Rows& rows,
                                  ImportLog& log) {
  if (of_files_.empty() && of_groups_.empty() && of_domains_.empty()) return {};
  const LabelUses uses(rows);
  RulesByDomain rules = std::move(of_domains_);
  for (auto& [group, own] : of_groups_)
    std::ranges::move(own, std::back_inserter(rules[groups[group].domain]));
  std::map<const SourceFile*, DomainNames> domains_of_file;
  for (const LabelGroup& group : groups) domains_of_file[group.file].insert(group.domain);
  for (auto& [file, own] : of_files_) {
    for (const EntityRule& rule : merged_rules(std::move(own))) {
      if (uses.is_for_an_intent(rule)) {
        log.remark(format_text("passed over {}, which is named for an intent", rule.describe()));
        continue;
      }
      for (bool first = true; const auto& domain : uses.domains_for(rule, domains_of_file[file])) {
        if (!std::exchange(first, false)) count(rule);
        rules[domain].push_back(rule);
      }
    }
  }
  for (auto& [domain, own] : rules) own = merged_rules(std::move(own));
  warn_of_two_values(rules, log);
  warn_of_unlabelled_matches(rules, uses, rows, log);
  return rules;
}

}  // namespace modex
