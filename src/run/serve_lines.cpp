#include "run/serve_lines.h"

#include <iostream>
#include <utility>

#include "core/error.h"
#include "text/unicode.h"

namespace modex {

void serve_lines(std::istream& in, std::ostream& out,
                 const std::function<void(const std::string&)>& take,
                 const std::function<std::vector<std::string>()>& answer) {
  constexpr size_t kMostLines = 256;
  size_t waiting = 0;
  const auto print = [&] {
    if (std::exchange(waiting, 0) == 0) return;
    for (const std::string& line : answer()) out << line << '\n';
    if (!out.flush()) throw Error("cannot write to standard output");
  };
  int64_t number = 1;
  for (std::string line; std::getline(in, line); ++number) {
    if (number == 1 && line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
    if (line.ends_with('\r')) line.pop_back();
    if (!is_valid_utf8(line)) {
      print();
      throw InputError("line {} of standard input is not UTF-8", number);
    }
    try {
      take(line);
    } catch (const InputError& error) {
      print();
      throw InputError("line {} of standard input: {}", number, error.what());
    }
    // Lines that are waiting are batched; a lone line is answered at once.
    if (++waiting == kMostLines || in.rdbuf()->in_avail() <= 0) print();
  }
  print();
}

}  // namespace modex
