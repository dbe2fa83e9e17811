#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "data/csv.h"
#include "data/text_reader.h"

namespace modex {

/// Which of a table's columns, or of a JSON row's fields, hold what.
struct FieldPlaces {
  /// In the order of `SourceOptions::kFields`.
  enum Role : uint8_t { kText, kIntent, kDomain, kSplit, kSlots, kRoles };

  /// Names are matched in any case and spacing. An exact name beats another that means the same.
  /// A role that `chosen` names a column for takes no other.
  FieldPlaces(std::span<const std::string> names, const SourceOptions::Columns& chosen);

  bool has(Role role) const { return places[role].has_value(); }
  bool is_used(size_t place) const;

  std::array<std::optional<size_t>, kRoles> places;
  /// A column such as `label_text`, which spells out an intent that is only a number.
  std::optional<size_t> intent_name;
  /// Says which two names have equal claim to a role, if any do.
  std::string ambiguity;
};

/// The header among the next lines, if it names a text or an intent.
std::optional<CsvHeader> find_utterance_header(TextReader& text);

/// The name by which a role's column is looked for.
std::string wanted_name(FieldPlaces::Role role, const SourceOptions::Columns& chosen);
/// How to say which column has a role.
std::string columns_advice(FieldPlaces::Role role);

/// A row's intent, from the values at its `kIntent` and `intent_name`. Throws an InputError for
/// what is plainly something else, such as a list of spans.
std::string intent_in(const std::string& label, const std::optional<std::string>& name,
                      TextReader& file, int64_t line);

enum class RowLayout : uint8_t { kPlain, kMassive, kSlurp };

/// Of a JSON row with these fields. Whoever chooses columns does not mean a published layout.
RowLayout layout_of(std::span<const std::string> names, const SourceOptions::Columns& chosen);

}  // namespace modex
