#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>

namespace modex {

using LineReader = std::function<void(const std::string& line, int64_t number)>;

/// Streams the lines that are not blank, as bytes: word vectors need not be valid text. If `read`
/// throws InputErrors, it reads on and then throws one that gives their lines. A file with no such
/// lines is an error too.
void read_lines(const std::filesystem::path& file, const LineReader& read);

}  // namespace modex
