#include "data/text_reader.h"

#include <algorithm>
#include <filesystem>

#include "core/format.h"
#include "text/unicode.h"

namespace modex {

bool TextReader::has_bytes() {
  if (position_ < block_.size()) return true;
  try {
    block_ = blocks_.next();
  } catch (const InputError& error) {
    stop(lines_ + 1, error.what());
  }
  position_ = 0;
  return !block_.empty();
}

bool TextReader::take(char byte) {
  if (!has_bytes() || block_[position_] != byte) return false;
  ++position_;
  return true;
}

bool TextReader::read_line(TextLine& line) {
  line.text.clear();
  if (empty_lines_owed_ > 0) {
    --empty_lines_owed_;
    line.number = ++lines_;
    return true;
  }
  if (!has_bytes()) return false;
  for (bool ended = false; !ended && has_bytes();) {
    const auto begin = block_.begin() + static_cast<std::ptrdiff_t>(position_);
    const auto end =
        std::find_if(begin, block_.end(), [](char c) { return c == '\n' || c == '\r'; });
    line.text.append(begin, end);
    position_ += end - begin;
    ended = end != block_.end();
    if (line.text.size() > kLongestLine)
      stop(lines_ + 1, format_text("the line is longer than the limit of {} bytes", kLongestLine));
  }
  line.number = ++lines_;
  // CR CR LF, which Python's csv module writes on Windows, ends one line.
  int64_t returns = 0;
  while (take('\r')) ++returns;
  if (!take('\n') && returns > 1) empty_lines_owed_ = returns - 1;
  decode(line);
  return true;
}

void TextReader::decode(TextLine& line) {
  // On any line, since files get joined.
  if (line.text.starts_with(kByteOrderMark)) line.text.erase(0, kByteOrderMark.size());
  if (is_ascii(line.text)) return;
  if (is_valid_utf8(line.text)) {
    if (first_utf8_ == 0) first_utf8_ = line.number;
    if (first_windows_ == 0) return;
    reject(line.number,
           format_text("the line is UTF-8, but line {} is not; save the whole file as UTF-8",
                       first_windows_));
    return;
  }
  const bool unicode = blocks_.is_unicode() || (first_utf8_ > 0 && first_windows_ == 0);
  if (auto text = unicode ? std::nullopt : from_windows_1252(line.text)) {
    line.text = std::move(*text);
    if (first_windows_ > 0) return;
    first_windows_ = line.number;
    remark(format_text("line {} is not UTF-8, so the file was assumed to be in Windows-1252",
                       line.number));
    return;
  }
  reject(line.number,
         unicode ? "the line is not UTF-8, though the file starts so; save the whole file as UTF-8"
                 : "the line is not UTF-8, and does not look like Windows-1252; save the file as "
                   "UTF-8");
  std::ranges::replace_if(line.text, [](unsigned char c) { return c >= 0x80; }, '?');
}

bool TextReader::next(TextLine& line) {
  if (ahead_.empty()) return read_line(line);
  line = std::move(ahead_.front());
  ahead_.pop_front();
  return true;
}

const std::deque<TextLine>& TextReader::peek() {
  constexpr size_t kEnoughLines = 200;
  size_t bytes = 0;
  for (TextLine line; bytes < kLongestLine && ahead_.size() < kEnoughLines && read_line(line);) {
    if (ahead_.empty() && trim_blanks(line.text).empty()) continue;
    bytes += line.text.size();
    ahead_.push_back(line);
  }
  return ahead_;
}

std::string TextReader::rest(size_t most_bytes) {
  std::string text;
  for (TextLine line; next(line);) {
    // Lines keep their numbers.
    const size_t skipped = text.empty() ? line.number - 1 : 0;
    if (skipped + text.size() + line.text.size() > most_bytes)
      stop(line.number, format_text("the file is larger than the limit of {} bytes", most_bytes));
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

void TextReader::remark(std::string_view text) {
  // Notes are kept with a cached store, which is found again from any folder.
  log_->remark(format_text("{}: {}", std::filesystem::path(name_).filename().string(), text));
}

void TextReader::tally(std::string_view what, int64_t line) {
  auto found = std::ranges::find(tallies_, what, &Tally::what);
  if (found == tallies_.end()) found = tallies_.insert(found, {std::string(what), line});
  ++found->count;
}

void TextReader::finish() {
  for (const auto& [what, first_line, count] : tallies_) {
    remark(count == 1 ? format_text("{} (line {})", what, first_line)
                      : format_text("{} ({} times, first on line {})", what, count, first_line));
  }
  tallies_.clear();
}

std::string_view trim_blanks(std::string_view text) {
  const size_t begin = text.find_first_not_of(" \t");
  if (begin == std::string_view::npos) return {};
  return text.substr(begin, text.find_last_not_of(" \t") + 1 - begin);
}

}  // namespace modex
