#include "data/import_log.h"

#include <algorithm>

#include "core/format.h"

namespace modex {

std::string BadRow::message() const {
  if (line > 0) return format_text("{}:{}: {}", file, line, problem);
  return problem.find(file) == std::string::npos ? file + ": " + problem : problem;
}

void ImportLog::reject(const std::string& file, int64_t line, std::string_view problem) {
  constexpr size_t kLongestProblem = 1000;
  if (problems_.size() == kMostListed) {
    ++unlisted_;
    return;
  }
  const size_t number = std::ranges::find(files_, file) - files_.begin();
  if (number == files_.size()) files_.push_back(file);
  problems_.try_emplace({number, line}, excerpt_of(problem, kLongestProblem));
}

std::vector<BadRow> ImportLog::bad_rows() const {
  std::vector<BadRow> rows;
  rows.reserve(problems_.size());
  for (const auto& [place, problem] : problems_)
    rows.push_back({files_[place.first], place.second, problem});
  return rows;
}

void ImportLog::raise() const {
  if (problems_.empty()) return;
  std::string text;
  for (const BadRow& row : bad_rows()) text += (text.empty() ? "" : "\n  ") + row.message();
  if (unlisted_ > 0) text += format_text("\n  and {} more bad rows", unlisted_);
  throw BadRowsError("{}", text);
}

std::string excerpt_of(std::string_view text, size_t most_bytes) {
  if (text.size() <= most_bytes) return std::string(text);
  // Not within a character.
  while (most_bytes > 0 && (static_cast<unsigned char>(text[most_bytes]) & 0xC0U) == 0x80U)
    --most_bytes;
  return std::string(text.substr(0, most_bytes)) + "...";
}

std::string count_of(int64_t count, std::string_view noun) {
  return format_text("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace modex
