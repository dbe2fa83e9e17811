#include "data/lines.h"

#include "core/error.h"
#include "core/files.h"
#include "core/limits.h"
#include "text/unicode.h"

namespace modex {
namespace {

constexpr int64_t kProblemsShown = 10;

void drop_byte_order_mark(std::string& line, const fs::path& file) {
  if (line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
  if (line.starts_with("\xFF\xFE") || line.starts_with("\xFE\xFF")) {
    throw InputError("{} is in UTF-16; save it as UTF-8", file.string());
  }
}

bool next_line(std::istream& input, std::string& buffer, std::string& line) {
  if (!input.getline(buffer.data(), std::ssize(buffer))) return false;
  line.assign(buffer.data(), input.gcount() - (input.eof() ? 0 : 1));
  return true;
}

}  // namespace

void read_lines(const fs::path& file, const LineReader& read) {
  std::ifstream input = open_input(file);
  std::string problems;
  int64_t rows = 0;
  int64_t bad_rows = 0;
  int64_t number = 1;
  std::string buffer(kLongestLine + 1, '\0');
  for (std::string line; next_line(input, buffer, line); ++number) {
    drop_byte_order_mark(line, file);
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    ++rows;
    try {
      read(line, number);
    } catch (const InputError& error) {
      if (++bad_rows > kProblemsShown) continue;
      problems += format_text("{}{}:{}: {}", bad_rows > 1 ? "\n  " : "", file.string(), number,
                              error.what());
    }
  }
  if (input.bad()) throw Error("cannot read {}: {}", file.string(), system_error_text());
  if (!input.eof()) {
    throw InputError("{}:{}: the line is longer than the limit of {} bytes", file.string(), number,
                     kLongestLine);
  }
  if (bad_rows > kProblemsShown)
    problems += format_text("\n  and {} more bad rows", bad_rows - kProblemsShown);
  if (bad_rows > 0) throw InputError("{}", problems);
  if (rows == 0) throw InputError("{} has no rows", file.string());
}

}  // namespace modex
