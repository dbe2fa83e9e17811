#include "data/nlu/formats/fields.h"

#include <algorithm>
#include <charconv>

#include "data/nlu/formats/bio.h"
#include "text/unicode.h"

namespace modex {
namespace {

struct FieldName {
  std::string_view name;
  FieldPlaces::Role role;
  /// The lowest wins.
  int rank;
};

constexpr auto kFieldNames = [] {
  using enum FieldPlaces::Role;
  return std::to_array<FieldName>({
      {"text", kText, 0},          {"utterance", kText, 1},    {"utt", kText, 1},
      {"sentence", kText, 1},      {"query", kText, 2},        {"example", kText, 2},
      {"phrase", kText, 2},        {"intent", kIntent, 0},     {"intentname", kIntent, 1},
      {"intentlabel", kIntent, 1}, {"label", kIntent, 2},      {"category", kIntent, 3},
      {"domain", kDomain, 0},      {"scenario", kDomain, 1},   {"split", kSplit, 0},
      {"partition", kSplit, 1},    {"slots", kSlots, 0},       {"entities", kSlots, 0},
      {"spans", kSlots, 0},        {"annotutt", kSlots, 1},    {"labeltext", kIntent, 4},
      {"labelname", kIntent, 5},   {"intenttext", kIntent, 6},
  });
}();
constexpr auto kSpelledIntents = std::to_array<std::string_view>(
    {"intentname", "intenttext", "intentlabel", "labeltext", "labelname", "categoryname"});
static_assert(size_t{FieldPlaces::kRoles} == SourceOptions::kPremise);

bool is_number(std::string_view label) {
  double value = 0;
  const auto [end, error] = std::from_chars(label.begin(), label.end(), value);
  return error == std::errc() && end == label.end();
}

// Not a name in brackets, such as [none].
bool is_structure(std::string_view label) {
  if (label.size() < 2 || (label.front() != '[' && label.front() != '{')) return false;
  return trim_blanks(label.substr(1)).find_first_of(R"([]{}("'0123456789)") == 0;
}

bool is_tag_sequence(std::string_view label) {
  if (label.find(' ') == std::string_view::npos) return false;
  const std::vector<std::string> words = spaced_tokens(label);
  return words.size() > 1 && std::ranges::all_of(words, is_bio_tag);
}

std::optional<size_t> place_of(std::span<const std::string> names, const std::string& name) {
  auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    const auto plain = [](const std::string& text) {
      return ascii_lower(to_nfc(trim_blanks(text)));
    };
    found = std::ranges::find(names, plain(name), plain);
  }
  return found == names.end() ? std::nullopt : std::optional<size_t>(found - names.begin());
}

}  // namespace

FieldPlaces::FieldPlaces(std::span<const std::string> names, const SourceOptions::Columns& chosen) {
  for (size_t role = 0; role < kRoles; ++role) {
    if (!chosen[role].empty()) places[role] = place_of(names, chosen[role]);
  }
  std::array<int, kRoles> ranks{};
  std::array<std::string, kRoles> rivals;
  for (size_t i = 0; i < names.size(); ++i) {
    if (is_used(i)) continue;
    const std::string bare = bare_name(names[i]);
    if (!intent_name && chosen[kIntent].empty() && std::ranges::count(kSpelledIntents, bare) > 0)
      intent_name = i;
    const auto* known = std::ranges::find(kFieldNames, bare, &FieldName::name);
    if (known == kFieldNames.end() || !chosen[known->role].empty()) continue;
    std::optional<size_t>& place = places[known->role];
    if (place && known->rank == ranks[known->role]) {
      rivals[known->role] = "'" + names[*place] + "' and '" + names[i] + "'";
    } else if (!place || known->rank < ranks[known->role]) {
      place = i;
      ranks[known->role] = known->rank;
      rivals[known->role].clear();
    }
  }
  for (const std::string& pair : rivals) {
    if (!pair.empty()) ambiguity = pair + " name the same thing; choose one with --columns";
  }
}

bool FieldPlaces::is_used(size_t place) const {
  return std::ranges::count(places, place) > 0 || intent_name == place;
}

std::optional<CsvHeader> find_utterance_header(TextReader& text) {
  return find_csv_header(text, [&](const std::vector<std::string>& names) {
    const FieldPlaces fields(names, text.options().columns);
    return (fields.has(FieldPlaces::kText) ? 1 : 0) + (fields.has(FieldPlaces::kIntent) ? 1 : 0);
  });
}

std::string wanted_name(FieldPlaces::Role role, const SourceOptions::Columns& chosen) {
  return chosen[role].empty() ? std::string(SourceOptions::kFields[role]) : chosen[role];
}

std::string columns_advice(FieldPlaces::Role role) {
  return format_text("name the right one with --columns {}=NAME", SourceOptions::kFields[role]);
}

std::string intent_in(const std::string& label, const std::optional<std::string>& name,
                      TextReader& file, int64_t line) {
  const std::string_view value = trim_blanks(label);
  if (is_structure(value) || is_tag_sequence(value)) {
    throw InputError(
        "the row has no intent: {} is a list or an object, not a name. If another column has it, "
        "{}",
        excerpt_of(value, 60), columns_advice(FieldPlaces::kIntent));
  }
  if (!name || !is_number(value) || name == label) return label;
  if (trim_blanks(*name).empty())
    throw InputError("the intent has the number {}, but its name is empty", excerpt_of(value));
  file.tally("took an intent's name, and not its number", line, excerpt_of(*name, 60));
  return *name;
}

RowLayout layout_of(std::span<const std::string> names, const SourceOptions::Columns& chosen) {
  if (chosen != SourceOptions::Columns{}) return RowLayout::kPlain;
  const auto has = [&](const char* name) { return std::ranges::count(names, name) > 0; };
  // A row that lacks only its annotation is refused as such, and not read without its slots.
  const bool scenario = has("scenario") && !has("text");
  if (has("utt") ? has("annot_utt") || scenario : has("annot_utt") && !has("text"))
    return RowLayout::kMassive;
  if (has("sentence_annotation") || (scenario && has("sentence") && has("action")))
    return RowLayout::kSlurp;
  return RowLayout::kPlain;
}

}  // namespace modex
