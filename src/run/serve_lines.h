#pragma once

#include <functional>
#include <iosfwd>
#include <string>
#include <vector>

namespace modex {

/// Calls `take` with each line of standard input, and prints what `answer` gives for the lines so
/// far. If `take` refuses a line, those before it are still answered.
void serve_lines(std::istream& in, std::ostream& out,
                 const std::function<void(const std::string&)>& take,
                 const std::function<std::vector<std::string>()>& answer);

}  // namespace modex
