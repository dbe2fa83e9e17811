#include "text/support.h"

#include <algorithm>
#include <span>
#include <string>

#include "text/category.h"
#include "text/unicode.h"

namespace modex {

size_t Support::key_of(std::string_view text) {
  std::u32string kept;
  for (const char32_t c : decode_utf8(text)) {
    // Letters, marks and numbers.
    if (category(c) >= UTF8PROC_CATEGORY_LU && category(c) <= UTF8PROC_CATEGORY_NO)
      kept += to_lower(c);
  }
  return std::hash<std::u32string>()(kept);
}

void Support::add(size_t text_key) {
  if (!enough() && std::ranges::count(std::span(keys_).first(count_), text_key) == 0)
    keys_[count_++] = text_key;
}

}  // namespace modex
