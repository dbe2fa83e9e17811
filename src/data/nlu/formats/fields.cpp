#include "data/nlu/formats/fields.h"

#include <algorithm>
#include <cctype>

namespace modex {
namespace {

struct FieldName {
  std::string_view name;
  FieldPlaces::Role role;
  /// The lowest wins.
  int rank;
};

using enum FieldPlaces::Role;
constexpr auto kFieldNames = std::to_array<FieldName>({
    {"text", kText, 0},          {"utterance", kText, 1},  {"utt", kText, 1},
    {"sentence", kText, 1},      {"query", kText, 2},      {"example", kText, 2},
    {"phrase", kText, 2},        {"intent", kIntent, 0},   {"intentname", kIntent, 1},
    {"intentlabel", kIntent, 1}, {"label", kIntent, 2},    {"category", kIntent, 3},
    {"domain", kDomain, 0},      {"scenario", kDomain, 1}, {"split", kSplit, 0},
    {"partition", kSplit, 1},    {"slots", kSlots, 0},     {"entities", kSlots, 0},
    {"spans", kSlots, 0},        {"annotutt", kSlots, 1},
});

std::string bare_name(std::string_view name) {
  std::string bare;
  for (const unsigned char c : name) {
    if (std::isalnum(c) != 0) bare += static_cast<char>(std::tolower(c));
  }
  return bare;
}

}  // namespace

FieldPlaces::FieldPlaces(std::span<const std::string> names) {
  std::array<int, kRoles> ranks{};
  std::array<std::string, kRoles> rivals;
  for (size_t i = 0; i < names.size(); ++i) {
    const auto* known = std::ranges::find(kFieldNames, bare_name(names[i]), &FieldName::name);
    if (known == kFieldNames.end()) continue;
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
    if (!pair.empty()) ambiguity = pair + " name the same thing; rename or remove one";
  }
}

RowLayout layout_of(std::span<const std::string> names) {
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
