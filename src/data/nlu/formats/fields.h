#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace modex {

/// Which of a table's columns, or of a JSON row's fields, hold what.
struct FieldPlaces {
  enum Role : uint8_t { kText, kIntent, kDomain, kSplit, kSlots, kRoles };

  /// Names are matched in any case and spacing. An exact name beats another that means the same.
  explicit FieldPlaces(std::span<const std::string> names);

  bool has(Role role) const { return places[role].has_value(); }

  std::array<std::optional<size_t>, kRoles> places;
  /// Says which two names have equal claim to a role, if any do.
  std::string ambiguity;
};

enum class RowLayout : uint8_t { kPlain, kMassive, kSlurp };

/// Of a JSON row with these fields.
RowLayout layout_of(std::span<const std::string> names);

}  // namespace modex
