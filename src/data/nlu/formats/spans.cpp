#include "data/nlu/formats/spans.h"

#include <algorithm>

#include "data/json_row.h"
#include "data/nlu/formats/markup.h"
#include "data/nlu/source_row.h"
#include "text/unicode.h"
#include "text/words.h"

namespace modex {
namespace {

struct GivenSpan {
  Slot slot;
  /// The words that it says it covers.
  std::optional<std::string> text;
  /// Those words too, or what they stand for.
  std::optional<std::string> value;
};

const Json* first_field(const Json& object, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    if (const auto found = object.find(key); found != object.end() && !found->is_null())
      return &*found;
  }
  return nullptr;
}

int32_t offset_in(const Json* value, const char* name) {
  if (value == nullptr) throw InputError("a span has no '{}'", name);
  // Data frames write 11 as 11.0, and some exports as "11".
  const Json number = value->is_string() ? parse_json_value(value->get<std::string>()) : *value;
  const double offset = number.is_number() ? number.get<double>() : -1;
  if (offset < 0 || offset > INT32_MAX || offset != static_cast<int32_t>(offset)) {
    throw InputError("a span's '{}' is {}, but must be a whole number from 0", name,
                     excerpt_of(value->dump(), 40));
  }
  return static_cast<int32_t>(offset);
}

Range range_in(const Json& span) {
  const int32_t begin = offset_in(
      first_field(span, {"start", "begin", "start_offset", "startPos", "offset"}), "start");
  if (const Json* end = first_field(span, {"end", "end_offset"}))
    return {begin, offset_in(end, "end")};
  // CLU gives a length, and LUIS the last character.
  const Json* length = first_field(span, {"length"});
  const int64_t end = length != nullptr
                          ? int64_t{begin} + offset_in(length, "length")
                          : int64_t{offset_in(first_field(span, {"endPos"}), "end")} + 1;
  return {begin, static_cast<int32_t>(std::min<int64_t>(end, INT32_MAX))};
}

GivenSpan span_in(const Json& item) {
  if (item.is_array() && item.size() == 3)
    return span_in({{"start", item[0]}, {"end", item[1]}, {"entity", item[2]}});
  const Json* name =
      first_field(item, {"entity", "slot", "label", "labels", "name", "category", "type"});
  if (name != nullptr && name->is_array() && name->size() == 1) name = &name->front();
  if (name == nullptr || !name->is_string()) {
    throw InputError(R"({} is not a span such as {{"entity": "time", "start": 11, "end": 15}})",
                     excerpt_of(item.dump(), 60));
  }
  const auto words = [&](const char* key) -> std::optional<std::string> {
    const Json* given = first_field(item, {key});
    // A structured value, such as a resolved date, says nothing of the words.
    if (given == nullptr || given->is_structured()) return std::nullopt;
    return given->is_string() ? given->get<std::string>() : given->dump();
  };
  return {{slot_name_in(item, name->get<std::string>()), range_in(item)},
          words("text"),
          words("value")};
}

std::optional<std::string> covered_by(std::u32string_view text, Range range) {
  if (range.begin >= range.end || range.end > std::ssize(text)) return std::nullopt;
  return encode_utf8(text.substr(range.begin, range.end - range.begin));
}

/// Whether a span covers the very words that it gives, but for case and spacing.
bool is_confirmed(std::u32string_view text, const GivenSpan& span) {
  const auto covered = covered_by(text, span.slot.range);
  const std::optional<std::string>& given = span.text ? span.text : span.value;
  return covered && given && text_key(to_nfc(*covered)) == text_key(to_nfc(*given));
}

bool is_whole_words(std::span<const Range> words, Range range) {
  return std::ranges::binary_search(words, range.begin, {}, &Range::begin) &&
         std::ranges::binary_search(words, range.end, {}, &Range::end);
}

std::u32string in_lower_case(std::u32string_view text) {
  std::u32string lower(text);
  std::ranges::transform(lower, lower.begin(), to_lower);
  return lower;
}

/// Whether a value that differs from its span's words is a synonym, and not a sign of wrong
/// offsets.
bool is_synonym(std::u32string_view text, std::span<const Range> words, Range range,
                const std::string& value) {
  const std::u32string_view covered = text.substr(range.begin, range.end - range.begin);
  const std::u32string wanted = in_lower_case(trim(decode_utf8(value)));
  if (trim(covered).size() != covered.size() || wanted.size() > kLongestLabel) return false;
  if (wanted.empty()) return true;
  if (!is_whole_words(words, range) && is_ascii(encode_utf8(covered))) return false;
  // Wrong offsets fall a little short of the value, or a little beside it.
  constexpr size_t kNear = 64;
  const size_t reach = wanted.size() == covered.size() ? wanted.size() + kNear : wanted.size() - 1;
  const size_t from = range.begin - std::min<size_t>(range.begin, reach);
  const std::u32string near = in_lower_case(text.substr(from, range.end + reach - from));
  return near.find(wanted) == std::u32string::npos ||
         in_lower_case(covered).find(wanted) != std::u32string::npos;
}

bool holds_its_value(std::u32string_view text, std::span<const Range> words,
                     const GivenSpan& span) {
  if (is_confirmed(text, span)) return true;
  return !span.text && (!span.value || is_synonym(text, words, span.slot.range, *span.value));
}

bool fit_words(const std::string& utf8, const std::vector<GivenSpan>& spans) {
  const std::u32string text = decode_utf8(utf8);
  const std::vector<Range> words = split_words(text);
  return std::ranges::all_of(spans, [&](const GivenSpan& span) {
    return covered_by(text, span.slot.range) && is_whole_words(words, span.slot.range) &&
           holds_its_value(text, words, span);
  });
}

// Overlaps are refused later. Checking each one's value first could take very long.
bool are_apart(std::vector<GivenSpan>& spans) {
  std::ranges::stable_sort(spans, {}, [](const GivenSpan& span) { return span.slot.range; });
  return std::ranges::adjacent_find(spans, [](const GivenSpan& a, const GivenSpan& b) {
           return b.slot.range.begin < a.slot.range.end;
         }) == spans.end();
}

/// Checks the spans against their words, and returns the synonyms that they give.
EntityRules synonyms_of(const std::string& utf8, const std::vector<GivenSpan>& spans) {
  const std::u32string text = decode_utf8(utf8);
  const std::vector<Range> words = split_words(text);
  EntityRules synonyms;
  for (const GivenSpan& span : spans) {
    const auto covered = covered_by(text, span.slot.range);
    if (!covered) continue;
    if (holds_its_value(text, words, span)) {
      // Tools change the case and spacing of a value without meaning anything by it.
      if (span.value && text_key(to_nfc(*span.value)) != text_key(to_nfc(*covered)))
        add_synonym(span.slot.name, *covered, *span.value, synonyms);
      continue;
    }
    throw InputError(
        "the span {}-{} of '{}' covers '{}', but its value is '{}'; offsets count code points from "
        "0 unless --offsets names another unit, and the end is exclusive",
        span.slot.range.begin, span.slot.range.end, excerpt_of(span.slot.name),
        excerpt_of(*covered), excerpt_of(span.text.value_or(span.value.value_or(""))));
  }
  return synonyms;
}

int32_t length_in(OffsetUnit unit, char32_t c) {
  if (unit == OffsetUnit::kUtf16) return c > 0xFFFF ? 2 : 1;
  return static_cast<int32_t>(encode_utf8({&c, 1}).size());
}

void convert_to_code_points(const std::string& text, OffsetUnit unit,
                            std::vector<GivenSpan>& spans) {
  std::vector<int32_t> starts = {0};
  for (const char32_t c : decode_utf8(text)) starts.push_back(starts.back() + length_in(unit, c));
  for (GivenSpan& span : spans) {
    const Range given = span.slot.range;
    for (int32_t* offset : {&span.slot.range.begin, &span.slot.range.end}) {
      const auto found = std::ranges::lower_bound(starts, *offset);
      if (found == starts.end() || *found != *offset) {
        throw InputError(
            "in units of {}, the span {}-{} of '{}' cuts a character or lies outside the text",
            unit, given.begin, given.end, excerpt_of(span.slot.name));
      }
      *offset = static_cast<int32_t>(found - starts.begin());
    }
  }
}

// JavaScript, and with it most annotation tools, counts such a character twice. Python does not.
void check_unit_cannot_matter(const std::string& utf8, const std::vector<GivenSpan>& spans) {
  const std::u32string text = decode_utf8(utf8);
  const auto wide = std::ranges::find_if(text, [](char32_t c) { return c > 0xFFFF; });
  for (const GivenSpan& span : spans) {
    const Slot& slot = span.slot;
    if (wide == text.end() || slot.range.end <= wide - text.begin()) continue;
    if (span.text || is_confirmed(text, span)) continue;
    throw InputError(
        "the span {}-{} of '{}' has no 'text' to check it by, and tools differ on whether {} "
        "counts as "
        "one or two; give --offsets utf-16 (JavaScript, doccano) or --offsets code-points "
        "(Python), or data.offsets in a config",
        slot.range.begin, slot.range.end, excerpt_of(slot.name), encode_utf8({&*wide, 1}));
  }
}

SourceRow with_spans(const std::string& text, const Json& list, TextReader& file, int64_t line,
                     OffsetUnit unit) {
  std::vector<GivenSpan> spans;
  for (const Json& item : list) spans.push_back(span_in(item));
  if (file.options().offsets != OffsetUnit::kAuto) unit = file.options().offsets;
  if (unit == OffsetUnit::kUtf16 || unit == OffsetUnit::kUtf8)
    convert_to_code_points(text, unit, spans);
  Utterance row{text};
  EntityRules synonyms;
  if (!spans.empty() && are_apart(spans)) {
    if (unit == OffsetUnit::kAuto) check_unit_cannot_matter(text, spans);
    // What decomposes or pads a file's text leaves its numbers as they were.
    if (std::string tidy = tidy_text(text);
        tidy != text && !fit_words(text, spans) && fit_words(tidy, spans)) {
      row.text = std::move(tidy);
      file.tally(
          "spans fit their words only once the text is composed and trimmed, and were read so",
          line);
    }
    synonyms = synonyms_of(row.text, spans);
  }
  for (GivenSpan& span : spans) row.slots.push_back(std::move(span.slot));
  return {.utterance = std::move(row), .synonyms = std::move(synonyms)};
}

}  // namespace

SourceRow with_slots(const std::string& text, const Json& slots, TextReader& file, int64_t line,
                     OffsetUnit unit) {
  if (slots.is_array()) return with_spans(text, slots, file, line, unit);
  if (!slots.is_null() && !slots.is_string())
    throw InputError("the slots must be a list of spans, each with a start, an end and an entity");
  const std::string written = slots.is_null() ? "" : tidy_text(slots.get<std::string>());
  if (written.empty()) {
    const MarkedText marked = parse_inline_slots(text);
    if (marked.plain_brackets) file.tally(kPlainBracketsNote, line);
    // A remark such as [URGENT: ring me] looks the same.
    for (size_t i = 0; i < marked.slots.size(); ++i) {
      const auto& [name, range] = marked.slots[i];
      file.tally("read brackets as an inline slot", line,
                 i > 0 ? ""
                       : format_text("[{} : {}]", excerpt_of(name, 40),
                                     excerpt_of(slice(marked.text, range), 40)));
    }
    return {{.text = marked.text, .slots = marked.slots}};
  }
  if (const Json list = parse_json_value(written); list.is_array())
    return with_spans(text, list, file, line, unit);
  Utterance row{to_nfc(text)};
  const bool like_json = written.starts_with("[{") || written.starts_with("[(");
  auto aligned = like_json ? std::nullopt : align(parse_inline_slots(written), row.text);
  if (!aligned) {
    throw InputError(
        "the slots, {}, are neither a JSON list of spans (with double quotes) nor the text with "
        "[slot : value] marks",
        excerpt_of(written, 60));
  }
  row.slots = std::move(*aligned);
  return {std::move(row)};
}

}  // namespace modex
