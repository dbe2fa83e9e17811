#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace modex {

/// Whether an intent's name is one of those that bots give to what they do not handle.
inline bool is_out_of_scope(std::string_view intent) {
  constexpr std::array<std::string_view, 5> kNames = {"out_of_scope", "out_of_domain", "oos",
                                                      "nlu_fallback", "None"};
  return std::ranges::count(kNames, intent) > 0;
}

}  // namespace modex
