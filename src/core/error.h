#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "core/format.h"

namespace modex {

/// Bad usage, config or input: something the user can fix. The program exits with status 2.
class InputError : public std::runtime_error {
 public:
  template <typename... Args>
  explicit InputError(std::format_string<Args...> text, Args&&... args)
      : std::runtime_error(vformat_text(text.get(), std::make_format_args(args...))) {}
};

/// Any other failure. The program exits with status 1.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(std::format_string<Args...> text, Args&&... args)
      : std::runtime_error(vformat_text(text.get(), std::make_format_args(args...))) {}
};

/// Joins `items` with commas for a message, cutting a long list short.
std::string listing(const std::vector<std::string>& items, size_t most = 8);

/// The text of the current `errno`.
std::string system_error_text();

}  // namespace modex
