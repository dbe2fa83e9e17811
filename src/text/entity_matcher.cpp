#include "text/entity_matcher.h"

#include <re2/re2.h>

#include <algorithm>

#include "core/limits.h"
#include "text/unicode.h"

namespace modex {
namespace {

// Python and .NET write \u4e00 for what RE2 writes \x{4e00}.
std::string in_re2_syntax(std::string_view pattern) {
  constexpr size_t kDigits = 4;
  std::string written;
  for (size_t i = 0; i < pattern.size(); ++i) {
    written += pattern[i];
    if (pattern[i] != '\\' || i + 1 == pattern.size()) continue;
    ++i;
    if (pattern[i] == 'u' && i + kDigits < pattern.size()) {
      written += format_text("x{{{}}}", pattern.substr(i + 1, kDigits));
      i += kDigits;
    } else {
      written += pattern[i];
    }
  }
  return written;
}

std::shared_ptr<const RE2> compiled(const EntityRule& rule, const std::string& pattern) {
  RE2::Options options(RE2::Quiet);
  options.set_case_sensitive(false);
  auto regex = std::make_shared<const RE2>(in_re2_syntax(pattern), options);
  if (regex->ok()) return regex;
  throw InputError(
      "RE2 cannot use {}: {}. It has no lookahead, lookbehind or backreference, so that matching "
      "takes linear time",
      rule.describe(), regex->error());
}

}  // namespace

EntityMatcher::EntityMatcher(const EntityRules& rules) {
  for (const EntityRule& rule : rules) {
    for (const std::string& entry : rule.entries) {
      if (rule.kind == RuleKind::kRegex) {
        regexes_.push_back({rule.entity, compiled(rule, entry)});
      } else if (rule.kind == RuleKind::kLookup) {
        lookups_.emplace_back(phrase_key(decode_utf8(entry)), rule.entity);
      } else {
        synonyms_.try_emplace({rule.entity, phrase_key(decode_utf8(entry))}, rule.value);
      }
    }
  }
  // A value stands for itself in any case, unless it is also listed as another's phrase.
  for (const EntityRule& rule : rules) {
    if (rule.kind == RuleKind::kSynonym && !rule.entries.empty())
      synonyms_.try_emplace({rule.entity, phrase_key(decode_utf8(rule.value))}, rule.value);
  }
  std::ranges::sort(lookups_);
}

void EntityMatcher::match_lookups(std::u32string_view text, std::span<const Range> words,
                                  std::vector<Slot>& found) const {
  for (size_t first = 0; first < words.size() && !lookups_.empty(); ++first) {
    for (const Range last : words.subspan(first)) {
      const Range range{words[first].begin, last.end};
      const std::u32string_view phrase = text.substr(range.begin, range.end - range.begin);
      if (phrase.size() > kLongestLabel) break;
      const std::string key = phrase_key(phrase);
      auto entry = std::ranges::lower_bound(lookups_, std::pair(key, std::string()));
      for (; entry != lookups_.end() && entry->first == key; ++entry)
        found.push_back({entry->second, range});
      if (entry == lookups_.end() || !entry->first.starts_with(key)) break;
    }
  }
}

void EntityMatcher::match_regexes(std::u32string_view text, int32_t end,
                                  std::vector<Slot>& found) const {
  if (regexes_.empty()) return;
  const std::string bytes = encode_utf8(text);
  std::vector<size_t> starts = {0};
  for (int32_t i = 0; i < end; ++i)
    starts.push_back(starts.back() + encode_utf8(text.substr(i, 1)).size());
  const auto character_at = [&](const char* byte) {
    const auto offset = static_cast<size_t>(byte - bytes.data());
    return static_cast<int32_t>(std::ranges::lower_bound(starts, offset) - starts.begin());
  };
  for (const auto& [entity, pattern] : regexes_) {
    absl::string_view match;
    for (int32_t from = 0; from < end && pattern->Match(bytes, starts[from], starts[end],
                                                        RE2::UNANCHORED, &match, 1);) {
      Range range{character_at(match.data()), character_at(match.data() + match.size())};
      from = std::max(range.end, range.begin + 1);
      while (range.begin < range.end && is_space(text[range.begin])) ++range.begin;
      while (range.begin < range.end && is_space(text[range.end - 1])) --range.end;
      if (range.begin < range.end) found.push_back({entity, range});
    }
  }
}

std::vector<Slot> EntityMatcher::matches(std::u32string_view text,
                                         std::span<const Range> words) const {
  // One match takes linear time, but finding them all may take quadratic.
  words = {words.begin(), std::ranges::upper_bound(words, kLongestMatchedText, {}, &Range::end)};
  std::vector<Slot> found;
  if (words.empty()) return found;
  match_lookups(text, words, found);
  match_regexes(text, words.back().end, found);
  std::ranges::sort(found, {}, [](const Slot& slot) {
    return std::tuple(slot.range.begin - slot.range.end, slot.range.begin,
                      std::string_view(slot.name));
  });
  found.erase(std::ranges::unique(found).begin(), found.end());
  return found;
}

std::optional<std::string> EntityMatcher::value_of(const std::string& entity,
                                                   std::u32string_view phrase) const {
  if (synonyms_.empty() || phrase.size() > kLongestLabel) return std::nullopt;
  const std::string key = phrase_key(phrase);
  auto found = synonyms_.find({entity, key});
  if (found == synonyms_.end()) found = synonyms_.find({"", key});
  return found == synonyms_.end() ? std::nullopt : std::optional(found->second);
}

void check_patterns(const EntityRule& regex) {
  for (const std::string& pattern : regex.entries) compiled(regex, pattern);
}

}  // namespace modex
