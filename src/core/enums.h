#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"

namespace modex {

/// An enum whose values users and files know by name. A function `enum_names(E)` beside it lists
/// those names, in the order of the values.
template <typename E>
concept NamedEnum = requires(E value) { enum_names(value); };

template <typename... Names>
constexpr auto name_list(Names... names) {
  return std::array{std::string_view(names)...};
}

template <NamedEnum E>
std::string name_of(E value) {
  return std::string(enum_names(value).at(static_cast<size_t>(value)));
}

template <NamedEnum E>
std::vector<std::string> all_names() {
  constexpr auto kNames = enum_names(E{});
  return {kNames.begin(), kNames.end()};
}

template <NamedEnum E>
std::optional<E> find_named(std::string_view name) {
  constexpr auto kNames = enum_names(E{});
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end()) return std::nullopt;
  return static_cast<E>(found - kNames.begin());
}

/// Throws an InputError that lists the valid names.
template <NamedEnum E>
E named(std::string_view name) {
  if (const std::optional<E> value = find_named<E>(name)) return *value;
  throw InputError("'{}' is not one of: {}", name, listing(all_names<E>(), 20));
}

}  // namespace modex

template <modex::NamedEnum E>
struct std::formatter<E> {  // NOLINT(bugprone-std-namespace-modification): only for our enums.
  constexpr auto parse(auto& context) { return context.begin(); }
  auto format(E value, auto& context) const {
    return std::ranges::copy(modex::name_of(value), context.out()).out;
  }
};
