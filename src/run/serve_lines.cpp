#include "run/serve_lines.h"

#include <algorithm>
#include <ostream>

#include "core/error.h"
#include "core/json.h"
#include "core/log.h"
#include "data/import_log.h"
#include "text/line_reader.h"

namespace modex {

void serve_lines(std::istream& in, const std::string& encoding, std::ostream& out,
                 const std::function<void(const std::string&)>& take,
                 const std::function<std::vector<std::string>()>& answer) {
  constexpr size_t kMostLines = 256;
  constexpr size_t kEnoughBytes = size_t{64} << 10;
  // One for each line of the batch, and empty for a line that was taken.
  std::vector<std::string> errors;
  size_t bytes = 0;
  const auto print = [&] {
    const std::vector<std::string> answers =
        std::ranges::count(errors, "") > 0 ? answer() : std::vector<std::string>();
    for (size_t next = 0; const std::string& error : errors)
      out << (error.empty() ? answers.at(next++) : error) << '\n';
    if (!out.flush()) throw Error("cannot write to standard output");
    errors.clear();
    bytes = 0;
  };
  // Callers match answers to lines by counting, so a stray CR must not make two lines of one.
  LineReader lines(in, encoding, LineReader::Ends::kLineFeed);
  int64_t refused = 0;
  for (TextLine line; lines.next(line);) {
    std::string& error = errors.emplace_back();
    try {
      if (line.fault != TextLine::Fault::kNone) throw InputError("{}", lines.problem_of(line));
      take(line.text);
      bytes += line.text.size();
    } catch (const InputError& problem) {
      error = Json{{"error", problem.what()}, {"line", line.number}}.dump();
      ++refused;
    }
    // Lines that are waiting are batched; a lone line is answered at once.
    if (errors.size() == kMostLines || bytes >= kEnoughBytes || !lines.has_waiting()) print();
  }
  print();
  if (refused > 0)
    note(format_text("warning: answered {} with an error", count_of(refused, "line")));
}

}  // namespace modex
