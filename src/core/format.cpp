#include "core/format.h"

namespace modex {

std::string vformat_text(std::string_view text, std::format_args args) {
  return std::vformat(text, args);
}

}  // namespace modex
