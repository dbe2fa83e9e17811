#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace modex {

/// Writes a line to standard error. Standard output is kept for results.
void note(std::string_view line);

/// Shows a line that the next one replaces. Without a terminal it prints one every few seconds.
void show_progress(std::string_view line);

/// An environment variable, unless it is unset or empty.
std::optional<std::string> environment(const char* name);

}  // namespace modex
