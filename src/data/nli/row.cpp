#include "data/nli/row.h"

#include <algorithm>
#include <span>

#include "data/content.h"
#include "data/json_row.h"
#include "text/unicode.h"

namespace modex {
namespace {

constexpr std::array<std::string_view, 3> kVerbLabels = {"entails", "permits", "contradicts"};

std::optional<Relation> label_in(const Json& row, bool snli_layout) {
  const bool gold = row.contains("gold_label") || (snli_layout && !row.contains("label"));
  const char* key = gold ? "gold_label" : "label";
  // Corpora number the labels in different orders, so a number is not guessed at.
  const std::string label = row.contains(key) && row[key].is_number()
                                ? row[key].dump()
                                : checked_label(text_field(row, key));
  if (label == "-") return std::nullopt;
  const std::string lower = ascii_lower(label);
  for (size_t i = 0; i < kRelationNames.size(); ++i) {
    if (lower == kRelationNames[i] || lower == kVerbLabels[i]) return static_cast<Relation>(i);
  }
  throw InputError(
      "the label is '{}', but must be entailment, neutral or contradiction (or entails, permits "
      "or contradicts)",
      label);
}

std::string sentence_field(const Json& row, const char* key) {
  const std::string text = text_field(row, key);
  if (sentence_words(text).empty()) throw InputError("the field '{}' is empty", key);
  return encode_utf8(trim(decode_utf8(text)));
}

std::string class_name(const Json& value, const std::string& key) {
  if (value.is_null()) return "";
  if (value.is_number()) return value.dump();
  if (!value.is_string()) throw InputError("the field '{}' must be a string or a number", key);
  return checked_label(value.get<std::string>());
}

// Such as +|-, .9|- or o/+. Digits around a slash are more likely a date or a fraction.
bool looks_like_signature(std::string_view text) {
  const size_t bar = text.find_first_of("|/");
  if (bar == std::string_view::npos || bar == 0 || bar + 1 == text.size()) return false;
  const std::string_view allowed = text[bar] == '|' ? "+-oO.0123456789| " : "+-oO/ ";
  return text.find_first_not_of(allowed) == std::string_view::npos &&
         text.find_first_of("+-oO.") != std::string_view::npos;
}

// The first of these names that the row has, in any case, or else a key that contains the first.
std::string field_named(const Json& row, std::initializer_list<std::string_view> names) {
  std::string best;
  size_t best_rank = names.size() + 1;
  for (const auto& [key, value] : row.items()) {
    if (!value.is_string() && !value.is_number()) continue;
    const std::string lower = ascii_lower(key);
    const size_t rank = std::ranges::find(names, lower) - names.begin();
    if (rank == names.size() && lower.find(*names.begin()) == std::string::npos) continue;
    if (rank >= best_rank) continue;
    best = class_name(value, key);
    best_rank = rank;
  }
  return best;
}

std::string signature_in(const Json& row, const std::string& key) {
  if (!key.empty()) return row.contains(key) ? class_name(row[key], key) : "";
  if (std::string named = field_named(row, {"signature", "sig"}); !named.empty()) return named;
  for (const Json& value : row) {
    if (value.is_string() && looks_like_signature(value.get_ref<const std::string&>()))
      return checked_label(value.get<std::string>());
  }
  return "";
}

}  // namespace

Json with_chosen_fields(Json row, const SourceOptions::Columns& chosen) {
  const auto names = std::span(chosen).subspan(SourceOptions::kPremise);
  if (!row.is_object() || std::ranges::all_of(names, &std::string::empty)) return row;
  constexpr std::array kSnliNames = {"sentence1", "sentence2", "gold_label"};
  const Json given = row;
  for (size_t i = 0; i < names.size(); ++i) {
    const std::string field(SourceOptions::kFields[SourceOptions::kPremise + i]);
    const std::string wanted = ascii_lower(names[i].empty() ? kSnliNames[i] : names[i]);
    row.erase(kSnliNames[i]);
    if (!names[i].empty()) row.erase(field);
    for (const auto& [key, value] : given.items()) {
      if (ascii_lower(key) == wanted) row[field] = value;
    }
  }
  // It may be the premise, and would make the row an utterance.
  row.erase("sentence");
  return row;
}

std::optional<Pair> pair_in(const Json& row, const std::string& signature_key) {
  if (!is_pair_row(row)) {
    if (is_utterance_row(row)) throw InputError("the file {}", kHoldsUtterances);
    throw InputError(
        "the row has neither 'sentence1' (SCI's and SNLI's layout) nor 'premise'; name its fields "
        "with --columns");
  }
  const bool snli_layout = row.contains("sentence1") || row.contains("sentence2");
  const std::optional<Relation> label = label_in(row, snli_layout);
  if (!label) return std::nullopt;
  return Pair{.premise = sentence_field(row, snli_layout ? "sentence1" : "premise"),
              .hypothesis = sentence_field(row, snli_layout ? "sentence2" : "hypothesis"),
              .label = *label,
              .signature = signature_in(row, signature_key),
              .construction = field_named(row, {"construction", "implicative", "verb"})};
}

std::optional<Split> split_in(const Json& row) {
  for (const char* key : {"split", "partition"}) {
    if (!row.contains(key) || row[key].is_null()) continue;
    if (row[key].is_string() && row[key].get<std::string>().empty()) continue;
    const std::string name = checked_label(text_field(row, key));
    if (const auto split = parse_split(name)) return split;
    throw InputError("the {} is '{}', but must be train, dev or test", key, name);
  }
  return std::nullopt;
}

}  // namespace modex
