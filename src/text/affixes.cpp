#include "text/affixes.h"

#include <algorithm>

#include "text/entity_rules.h"
#include "text/unicode.h"

namespace modex {
namespace {

constexpr int32_t kLongestAffix = 16;

std::string affix_between(std::u32string_view text, int32_t begin, int32_t end) {
  return phrase_key(text.substr(begin, end - begin));
}

void insert_sorted(std::vector<std::string>& affixes, const std::string& affix) {
  const auto place = std::ranges::lower_bound(affixes, affix);
  if (place == affixes.end() || *place != affix) affixes.insert(place, affix);
}

/// The word that an offset falls within, if any.
const Range* word_cut_at(std::span<const Range> words, int32_t offset) {
  const auto word = std::ranges::upper_bound(words, offset, {}, &Range::end);
  return word != words.end() && word->begin < offset ? &*word : nullptr;
}

}  // namespace

void Affixes::add(const Affixes& other) {
  for (const std::string& prefix : other.prefixes) insert_sorted(prefixes, prefix);
  for (const std::string& suffix : other.suffixes) insert_sorted(suffixes, suffix);
}

std::vector<Range> Affixes::cut(std::u32string_view text, std::vector<Range> words) const {
  if (empty()) return words;
  const auto is_among = [&](const std::vector<std::string>& affixes, int32_t begin, int32_t end) {
    return !affixes.empty() && end - begin <= kLongestAffix &&
           std::ranges::binary_search(affixes, affix_between(text, begin, end));
  };
  std::vector<Range> parts;
  for (const auto [begin, end] : words) {
    parts.push_back({begin, end});
    for (int32_t at = begin + 1; at < end; ++at) {
      if (!is_among(prefixes, begin, at) && !is_among(suffixes, at, end)) continue;
      if (continues_character(text[at])) continue;
      parts.back().end = at;
      parts.push_back({at, end});
    }
  }
  return parts;
}

void AffixTally::add(std::u32string_view text, std::span<const Range> words,
                     std::span<const Slot> slots) {
  const auto keep = [&](std::vector<std::string>& affixes, int32_t begin, int32_t end) {
    if (end - begin <= kLongestAffix) insert_sorted(affixes, affix_between(text, begin, end));
  };
  for (const Slot& slot : slots) {
    const Range* first = word_cut_at(words, slot.range.begin);
    const Range* last = word_cut_at(words, slot.range.end);
    if (first != nullptr) keep(found_.prefixes, first->begin, slot.range.begin);
    if (last != nullptr) keep(found_.suffixes, slot.range.end, last->end);
    ++slots_;
    if (first != nullptr || last != nullptr) ++cutting_;
  }
}

Affixes AffixTally::affixes() const {
  constexpr int64_t kSlotsPerCut = 50;
  return cutting_ * kSlotsPerCut >= slots_ ? found_ : Affixes{};
}

}  // namespace modex
