#pragma once

#include <string>
#include <string_view>

namespace modex {

/// What a slot's name stands for. Each role and group of an entity is a slot of its own, such as
/// `city[role=from]`, so that they are stored, learned and scored as any slot is.
struct SlotLabel {
  std::string entity;
  std::string role;
  std::string group;

  static SlotLabel parse(std::string_view name);
  /// Throws an InputError if the role or the group holds a bracket.
  std::string name() const;
};

}  // namespace modex
