#pragma once

#include <functional>
#include <iosfwd>
#include <string>
#include <vector>

namespace modex {

/// Calls `take` with each line of standard input, and prints what `answer` gives for the lines
/// taken so far. A line that cannot be read, or that `take` refuses, gets an error object instead.
void serve_lines(std::istream& in, const std::string& encoding, std::ostream& out,
                 const std::function<void(const std::string&)>& take,
                 const std::function<std::vector<std::string>()>& answer);

}  // namespace modex
