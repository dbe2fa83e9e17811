#pragma once

#include <algorithm>
#include <string_view>

namespace modex {

/// Whether JSON text opens more than `levels` brackets at once. It need not be valid.
inline bool nests_deeper_than(int levels, std::string_view text) {
  int depth = 0;
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') quoted = !quoted;
    if (quoted) {
      if (c == '\\') ++i;
    } else if (c == '}' || c == ']') {
      depth = std::max(depth - 1, 0);
    } else if ((c == '{' || c == '[') && ++depth > levels) {
      return true;
    }
  }
  return false;
}

}  // namespace modex
