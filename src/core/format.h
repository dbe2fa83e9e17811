#pragma once

#include <format>
#include <string>
#include <string_view>

namespace modex {

std::string vformat_text(std::string_view text, std::format_args args);

/// As std::format, which would compile the whole formatter again in every file that calls it.
template <typename... Args>
std::string format_text(std::format_string<Args...> text, Args&&... args) {
  return vformat_text(text.get(), std::make_format_args(args...));
}

}  // namespace modex
