#include "data/nlu/formats/spans.h"

#include <algorithm>
#include <set>

#include "data/json_row.h"
#include "data/nlu/formats/markup.h"
#include "data/nlu/source_row.h"
#include "text/unicode.h"
#include "text/words.h"

namespace modex {
namespace {

struct GivenSpan {
  Slot slot;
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

GivenSpan span_in(const Json& item) {
  if (item.is_array() && item.size() == 3)
    return span_in({{"start", item[0]}, {"end", item[1]}, {"entity", item[2]}});
  const Json* name = first_field(item, {"entity", "slot", "label", "name", "type"});
  if (name == nullptr || !name->is_string()) {
    throw InputError(R"({} is not a span such as {{"entity": "time", "start": 11, "end": 15}})",
                     excerpt_of(item.dump(), 60));
  }
  GivenSpan span{{name->get<std::string>(),
                  {offset_in(first_field(item, {"start", "begin"}), "start"),
                   offset_in(first_field(item, {"end"}), "end")}}};
  if (const Json* value = first_field(item, {"text", "value"}))
    span.value = value->is_string() ? value->get<std::string>() : value->dump();
  return span;
}

std::optional<std::string> covered_by(std::u32string_view text, Range range) {
  if (range.begin >= range.end || range.end > std::ssize(text)) return std::nullopt;
  return encode_utf8(text.substr(range.begin, range.end - range.begin));
}

bool holds_its_value(std::u32string_view text, const GivenSpan& span) {
  if (!span.value) return true;
  const auto covered = covered_by(text, span.slot.range);
  return covered && text_key(to_nfc(*covered)) == text_key(to_nfc(*span.value));
}

bool fit_words(const std::string& utf8, const std::vector<GivenSpan>& spans) {
  const std::u32string text = decode_utf8(utf8);
  const std::vector<Range> words = split_words(text);
  return std::ranges::all_of(spans, [&](const GivenSpan& span) {
    return std::ranges::binary_search(words, span.slot.range.begin, {}, &Range::begin) &&
           std::ranges::binary_search(words, span.slot.range.end, {}, &Range::end) &&
           holds_its_value(text, span);
  });
}

// Overlaps are refused later. Checking each one's value first could take very long.
bool are_apart(std::vector<GivenSpan>& spans) {
  std::ranges::stable_sort(spans, {}, [](const GivenSpan& span) { return span.slot.range; });
  return std::ranges::adjacent_find(spans, [](const GivenSpan& a, const GivenSpan& b) {
           return b.slot.range.begin < a.slot.range.end;
         }) == spans.end();
}

void check_values(const std::string& utf8, const std::vector<GivenSpan>& spans) {
  const std::u32string text = decode_utf8(utf8);
  for (const GivenSpan& span : spans) {
    const auto covered = covered_by(text, span.slot.range);
    if (!covered || holds_its_value(text, span)) continue;
    throw InputError(
        "the span {}-{} of '{}' covers '{}', but its value is '{}'; offsets count code points from "
        "0 unless --offsets names another unit, and the end is exclusive",
        span.slot.range.begin, span.slot.range.end, excerpt_of(span.slot.name),
        excerpt_of(*covered), excerpt_of(span.value.value_or("")));
  }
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
  for (const auto& [slot, value] : spans) {
    if (value || wide == text.end() || slot.range.end <= wide - text.begin()) continue;
    throw InputError(
        "the span {}-{} of '{}' has no 'text' to check it by, and tools differ on whether {} "
        "counts as "
        "one or two; give --offsets utf-16 (JavaScript, doccano) or --offsets code-points "
        "(Python), or data.offsets in a config",
        slot.range.begin, slot.range.end, excerpt_of(slot.name), encode_utf8({&*wide, 1}));
  }
}

Utterance with_spans(const std::string& text, const Json& list, TextReader& file, int64_t line) {
  std::vector<GivenSpan> spans;
  for (const Json& item : list) spans.push_back(span_in(item));
  const OffsetUnit unit = file.options().offsets;
  if (unit == OffsetUnit::kUtf16 || unit == OffsetUnit::kUtf8)
    convert_to_code_points(text, unit, spans);
  if (unit == OffsetUnit::kAuto) check_unit_cannot_matter(text, spans);
  Utterance row{text};
  if (!spans.empty() && are_apart(spans)) {
    // What decomposes or pads a file's text leaves its numbers as they were.
    if (std::string tidy = tidy_text(text);
        tidy != text && !fit_words(text, spans) && fit_words(tidy, spans)) {
      row.text = std::move(tidy);
      file.tally(
          "spans fit their words only once the text is composed and trimmed, and were read so",
          line);
    }
    check_values(row.text, spans);
  }
  for (GivenSpan& span : spans) row.slots.push_back(std::move(span.slot));
  return row;
}

}  // namespace

Utterance with_slots(const std::string& text, const Json& slots, TextReader& file, int64_t line) {
  if (slots.is_array()) return with_spans(text, slots, file, line);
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
    return {.text = marked.text, .slots = marked.slots};
  }
  if (const Json list = parse_json_value(written); list.is_array())
    return with_spans(text, list, file, line);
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
  return row;
}

}  // namespace modex
