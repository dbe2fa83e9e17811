#include "data/nlu/source_row.h"

#include <algorithm>

#include "core/error.h"
#include "core/limits.h"
#include "core/random.h"
#include "data/import_log.h"
#include "text/entity_matcher.h"
#include "text/unicode.h"

namespace modex {
namespace {

void check_order(const Utterance& row, int64_t length) {
  const Slot* previous = nullptr;
  for (const Slot& slot : row.slots) {
    const auto [begin, end] = slot.range;
    if (begin < 0 || end > length) {
      throw InputError("the span {}-{} of '{}' lies outside the text, which has {} characters",
                       begin, end, slot.name, length);
    }
    if (begin >= end) throw InputError("the span {}-{} of '{}' is empty", begin, end, slot.name);
    if (previous != nullptr && begin < previous->range.end)
      throw InputError("the spans of '{}' and '{}' overlap", previous->name, slot.name);
    previous = &slot;
  }
}

// Piece by piece between the slots' edges, which so find their new places.
void compose(std::u32string& text, std::vector<Slot>& slots) {
  std::u32string composed;
  size_t done = 0;
  const auto advance = [&](size_t edge) {
    edge = std::max(edge, done);
    while (edge > 0 && edge < text.size() && continues_character(text[edge])) ++edge;
    composed +=
        decode_utf8(to_nfc(encode_utf8(std::u32string_view(text).substr(done, edge - done))));
    done = edge;
    return static_cast<int32_t>(composed.size());
  };
  for (Slot& slot : slots) slot.range = {advance(slot.range.begin), advance(slot.range.end)};
  advance(text.size());
  text = std::move(composed);
}

void respace(std::u32string& text, std::vector<Slot>& slots) {
  std::u32string spaced;
  std::vector<int32_t> places;
  for (size_t begin = 0, end = 0; begin < text.size(); begin = end) {
    const bool space = is_space(text[begin]);
    while (end < text.size() && is_space(text[end]) == space) ++end;
    std::u32string_view run = std::u32string_view(text).substr(begin, end - begin);
    if (run.find_first_of(U"\r\n") != std::u32string_view::npos) run = U" ";
    if (space && (begin == 0 || end == text.size())) run = U"";
    for (size_t i = 0; i < end - begin; ++i)
      places.push_back(static_cast<int32_t>(spaced.size() + std::min(i, run.size())));
    spaced += run;
  }
  places.push_back(static_cast<int32_t>(spaced.size()));
  for (Slot& slot : slots) slot.range = {places[slot.range.begin], places[slot.range.end]};
  text = std::move(spaced);
}

void tidy_utterance(Utterance& row, bool keep_spacing) {
  std::u32string text = decode_utf8(row.text);
  std::ranges::stable_sort(row.slots, {}, &Slot::range);
  check_order(row, std::ssize(text));
  const bool decomposed = !is_ascii(row.text) && to_nfc(row.text) != row.text;
  const bool spaced = !keep_spacing && (trim(text).size() != text.size() ||
                                        row.text.find_first_of("\r\n") != std::string::npos);
  if (decomposed) compose(text, row.slots);
  if (spaced) respace(text, row.slots);
  if (decomposed || spaced) row.text = encode_utf8(text);
  for (const auto& [name, range] : row.slots) {
    if (trim(std::u32string_view(text).substr(range.begin, range.end - range.begin)).empty())
      throw InputError("the span of '{}' holds no word", name);
  }
}

}  // namespace

void tidy_row(SourceRow& row) {
  Utterance& utterance = row.utterance;
  utterance.domain = tidy_label(utterance.domain);
  utterance.intent = tidy_label(utterance.intent);
  for (Slot& slot : utterance.slots) {
    slot.name = tidy_label(slot.name);
    if (slot.name.empty()) throw InputError("a slot has no name");
  }
  tidy_utterance(utterance, row.published);
  if (utterance.text.empty()) throw InputError("the text is empty");
  if (utterance.intent.empty()) throw InputError("the intent is empty");
  std::ranges::for_each(row.synonyms, tidy_rule);
}

void tidy_rule(EntityRule& rule) {
  rule.entity = tidy_label(rule.entity);
  rule.value = tidy_label(rule.value);
  if ((rule.kind == RuleKind::kSynonym ? rule.value : rule.entity).empty())
    throw InputError("the {} has no name", rule.kind);
  for (std::string& entry : rule.entries) {
    entry = tidy_text(entry);
    if (rule.kind != RuleKind::kRegex && decode_utf8(entry).size() > kLongestLabel) {
      throw InputError("the phrase '{}' of {} is longer than the limit of {} characters",
                       excerpt_of(entry, 40), rule.describe(), kLongestLabel);
    }
  }
  std::erase(rule.entries, "");
  if (rule.kind == RuleKind::kRegex) check_patterns(rule);
}

std::string tidy_text(std::string_view text) {
  Utterance row{std::string(text)};
  tidy_utterance(row, false);
  return row.text;
}

std::string tidy_label(std::string_view label) {
  const std::u32string characters = decode_utf8(to_nfc(label));
  const std::u32string_view trimmed = trim(characters);
  if (trimmed.size() > kLongestLabel) {
    throw InputError("the label '{}' is longer than the limit of {} characters",
                     excerpt_of(label, 40), kLongestLabel);
  }
  std::string tidy = encode_utf8(trimmed);
  const auto is_control = [](unsigned char c) { return c < ' '; };
  if (std::ranges::any_of(tidy, is_control)) {
    std::ranges::replace_if(tidy, is_control, '?');
    throw InputError("the label '{}' holds a control character, such as a line break", tidy);
  }
  return tidy;
}

std::optional<Split> split_of_word(std::string_view word) {
  const std::string lower = ascii_lower(word);
  if (lower == "training") return Split::kTrain;
  if (lower == "val" || lower == "development") return Split::kDev;
  if (lower == "testing") return Split::kTest;
  return parse_split(lower);
}

std::optional<Split> split_of_field(std::string_view field) {
  const std::string word = tidy_label(field);
  const std::optional<Split> split = split_of_word(word);
  if (!split && !word.empty())
    throw InputError("the split is '{}', but must be train, dev or test", word);
  return split;
}

uint64_t text_key(std::string_view text) {
  uint64_t key = 0;
  for (const char32_t c : decode_utf8(text)) {
    if (!is_space(c)) key = Random(key ^ to_lower(c)).next();
  }
  return key;
}

}  // namespace modex
