#include "data/nlu/formats/json_rows.h"

#include <algorithm>

#include "data/content.h"
#include "data/json_row.h"
#include "data/nlu/annotation.h"
#include "data/nlu/formats/readers.h"
#include "data/nlu/formats/spans.h"
#include "text/unicode.h"

namespace modex {
namespace {

std::string composed_field(const Json& row, const char* key) {
  return to_nfc(text_field(row, key));
}

std::optional<Split> partition_of(const Json& row) {
  if (!row.contains("partition")) return std::nullopt;
  const std::string name = checked_label(text_field(row, "partition"));
  if (const auto split = parse_split(name)) return split;
  throw InputError("the partition is '{}', but must be train, dev or test", excerpt_of(name));
}

// The text comes from `utt`, as the spaces in `annot_utt` would give Chinese slots away.
SourceRow massive_row_in(const Json& row) {
  Utterance utterance{composed_field(row, "utt"), text_field(row, "scenario"),
                      text_field(row, "intent")};
  auto slots = align(parse_annotation(composed_field(row, "annot_utt")), utterance.text);
  if (!slots) throw InputError("the words of 'annot_utt' differ from those of 'utt'");
  utterance.slots = std::move(*slots);
  return {std::move(utterance), partition_of(row), true};
}

// SLURP's own `intent` field is sometimes stale, so it is built from its two parts.
SourceRow slurp_row_in(const Json& row, TextReader& file, int64_t line) {
  Utterance utterance{composed_field(row, "sentence"), checked_label(text_field(row, "scenario"))};
  utterance.intent = utterance.domain + "_" + checked_label(text_field(row, "action"));
  const Annotation annotation = parse_annotation(composed_field(row, "sentence_annotation"));
  const auto slots = align(annotation, utterance.text);
  utterance.slots = slots.value_or(annotation.slots);
  if (!slots) {
    utterance.text = annotation.text;
    file.tally("the annotation is worded unlike the sentence, and is used instead", line);
  }
  return {std::move(utterance), partition_of(row), true};
}

// A label may be a number, or an object with a name, as `predict` writes it, or a list of one, as
// doccano does.
std::string label_in(const Json& value, const char* what) {
  if (value.is_null()) return "";
  if (value.is_string()) return value;
  if (value.is_number_integer()) return value.dump();
  if (value.is_object() && value.contains("name")) return label_in(value["name"], what);
  if (value.is_array() && value.size() == 1 && value[0].is_string()) return value[0];
  throw InputError("the {0} must be one string; if another field has it, use --columns {0}=NAME",
                   what);
}

}  // namespace

SourceRow JsonRows::read_plain(const Json& row, const std::vector<std::string>& keys,
                               int64_t line) {
  TextReader& file = *file_;
  using enum FieldPlaces::Role;
  constexpr size_t kMostIgnored = 100;
  const SourceOptions::Columns& chosen = file.options().columns;
  const FieldPlaces fields(keys, chosen);
  for (size_t i = 0; i < keys.size() && ignored_.size() < kMostIgnored; ++i) {
    if (!fields.is_used(i)) ignored_.insert(excerpt_of(keys[i], 40));
  }
  if (!fields.ambiguity.empty()) throw InputError("the fields {}", fields.ambiguity);
  for (const FieldPlaces::Role role : {kSlots, kSplit, kDomain, kText, kIntent}) {
    if (fields.has(role)) {
      roles_.insert(role);
    } else if (role <= kIntent) {
      throw InputError("the field '{}' is missing; the row has: {}; {}", wanted_name(role, chosen),
                       keys.empty() ? "none" : listing(keys), columns_advice(role));
    }
  }
  static const Json kAbsent;
  const auto field = [&](FieldPlaces::Role role) -> const Json& {
    const std::optional<size_t> place = fields.places[role];
    return place ? row[keys[*place]] : kAbsent;
  };
  if (!field(kText).is_string()) throw InputError("the text must be a string");
  SourceRow found = with_slots(field(kText), field(kSlots), file, line, unit_);
  std::optional<std::string> name;
  if (fields.intent_name) name = label_in(row[keys[*fields.intent_name]], "intent");
  found.utterance.intent = intent_in(label_in(field(kIntent), "intent"), name, file, line);
  found.utterance.domain = label_in(field(kDomain), "domain");
  found.split = split_of_field(label_in(field(kSplit), "split"));
  return found;
}

SourceRow JsonRows::read(const Json& row, int64_t line) {
  if (!row.is_object()) throw InputError("the row is not a JSON object");
  TextReader& file = *file_;
  std::vector<std::string> keys;
  keys.reserve(row.size());
  for (const auto& item : row.items()) keys.push_back(item.key());
  const RowLayout layout = layout_of(keys, file.options().columns);
  if (layout == RowLayout::kMassive) return massive_row_in(row);
  if (layout == RowLayout::kSlurp) return slurp_row_in(row, file, line);
  if (is_pair_row(row)) throw InputError("the row {}", kHoldsPairs);
  return read_plain(row, keys, line);
}

void JsonRows::finish() {
  if (!ignored_.empty())
    file_->remark("ignored the fields " + listing({ignored_.begin(), ignored_.end()}));
  for (const FieldPlaces::Role role :
       {FieldPlaces::kDomain, FieldPlaces::kSplit, FieldPlaces::kSlots}) {
    const std::string& name = file_->options().columns[role];
    if (!name.empty() && !roles_.contains(role))
      file_->reject(0, format_text("no row has the field '{}'; {}", name, columns_advice(role)));
  }
}

void read_json_lines(TextReader& text, const SourceSink& sink) {
  JsonRows rows(text);
  bool first = true;
  for (TextLine line; text.next(line);) {
    const std::string_view content = trim_blanks(line.text);
    if (content.empty()) continue;
    if (first && content == "{")
      text.stop(line.number, "write each object on one line, not indented over several");
    first = false;
    text.attempt(line.number, [&] { sink(rows.read(parse_row(line.text), line.number)); });
  }
  rows.finish();
}

}  // namespace modex
