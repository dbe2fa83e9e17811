#include "data/text_reader.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "core/format.h"

namespace modex {
namespace {

constexpr auto kBinaryStarts = std::to_array<std::pair<std::string_view, const char*>>({
    {"PK\x03\x04", "a workbook or a zip archive; save it as CSV, or unpack it"},
    {"\xD0\xCF\x11\xE0", "a workbook; save it as CSV"},
    {"\x1F\x8B", "compressed with gzip; unpack it"},
    {"PAR1", "in Parquet; save it as CSV or JSON Lines"},
});

}  // namespace

bool TextReader::read_line(TextLine& line) {
  if (!lines_.next(line)) return false;
  for (const auto& [start, what] : kBinaryStarts) {
    if (line.number == 1 && line.text.starts_with(start))
      stop(1, format_text("the file is {}", what));
  }
  // A JSON file may be all on one line.
  if (!has_text_ && starts_as_json(line.text)) {
    lines_.lengthen(line, kLargestJson);
    if (line.fault == TextLine::Fault::kTooLong) stop_as_too_large(line.number, kLargestJson);
  }
  has_text_ |= !trim_blanks(line.text).empty();
  if (line.fault == TextLine::Fault::kNone) return true;
  if (line.fault != TextLine::Fault::kUndecodable) stop(line.number, lines_.problem_of(line));
  reject(line.number, lines_.problem_of(line));
  // It is still parsed, as its quotes and brackets may decide how the next lines are read.
  std::ranges::replace_if(line.text, [](unsigned char c) { return c >= 0x80; }, '?');
  return true;
}

bool TextReader::take_line(TextLine& line) {
  if (ahead_.empty()) return read_line(line);
  line = std::move(ahead_.front());
  ahead_.pop_front();
  return true;
}

bool TextReader::next(TextLine& line) {
  if (!take_line(line)) return false;
  if (line.text.size() <= kLongestLine) return true;
  stop(line.number, lines_.problem_of({.fault = TextLine::Fault::kTooLong}));
}

const std::deque<TextLine>& TextReader::peek() {
  constexpr size_t kEnoughLines = 200;
  size_t bytes = 0;
  for (const TextLine& line : ahead_) bytes += line.text.size();
  for (TextLine line; bytes < kLongestLine && ahead_.size() < kEnoughLines && read_line(line);) {
    if (ahead_.empty() && trim_blanks(line.text).empty()) continue;
    bytes += line.text.size();
    ahead_.push_back(line);
  }
  return ahead_;
}

std::string TextReader::rest(size_t most_bytes) {
  std::string text;
  for (TextLine line; take_line(line);) {
    // Lines keep their numbers.
    const size_t skipped = text.empty() ? line.number - 1 : 0;
    if (skipped + text.size() + line.text.size() > most_bytes)
      stop_as_too_large(line.number, most_bytes);
    text.append(skipped, '\n');
    text += line.text;
    text += '\n';
  }
  return text;
}

void TextReader::stop(int64_t line, std::string_view problem) {
  reject(line, problem);
  throw ReadingStopped("{}:{}: {}", name_, line, problem);
}

void TextReader::stop_as_too_large(int64_t line, size_t most_bytes) {
  stop(line, format_text("the file is larger than the limit of {} bytes", most_bytes));
}

void TextReader::remark(std::string_view text) {
  // Notes are kept with a cached store, which is found again from any folder.
  log_->remark(format_text("{}: {}", std::filesystem::path(name_).filename().string(), text));
}

void TextReader::tally(std::string_view what, int64_t line, std::string_view example) {
  auto found = std::ranges::find(tallies_, what, &Tally::what);
  if (found == tallies_.end())
    found = tallies_.insert(found, {std::string(what), line, std::string(example)});
  ++found->count;
}

void TextReader::finish() {
  for (const auto& [what, first_line, example, count] : tallies_) {
    remark(format_text("{} ({}line {}{}{})", what,
                       count == 1 ? "" : format_text("{} times, first on ", count), first_line,
                       example.empty() ? "" : ": ", example));
  }
  tallies_.clear();
}

std::string_view trim_blanks(std::string_view text) {
  const size_t begin = text.find_first_not_of(" \t");
  if (begin == std::string_view::npos) return {};
  return text.substr(begin, text.find_last_not_of(" \t") + 1 - begin);
}

bool starts_as_json(std::string_view line) {
  line = trim_blanks(line);
  if (!line.starts_with('[')) return line.starts_with('{');
  const std::string_view rest = trim_blanks(line.substr(1));
  return rest.empty() || rest.find_first_of("{[]") == 0;
}

}  // namespace modex
