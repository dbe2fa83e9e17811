#include "core/error.h"

#include <cerrno>
#include <system_error>

namespace modex {

std::string listing(const std::vector<std::string>& items, size_t most) {
  std::string text;
  for (size_t i = 0; i < items.size() && i < most; ++i) text += (i > 0 ? ", " : "") + items[i];
  if (items.size() > most) text += " and " + std::to_string(items.size() - most) + " more";
  return text;
}

std::string system_error_text() { return std::generic_category().message(errno); }

}  // namespace modex
