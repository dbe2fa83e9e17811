#include "text/line_reader.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "core/limits.h"
#include "text/unicode.h"

namespace modex {
namespace {

using namespace std::string_view_literals;
using Mark = std::pair<std::string_view, const char*>;

// The longer marks first.
constexpr auto kMarks = std::to_array<Mark>({
    {"\xFF\xFE\0\0"sv, "UTF-32LE"},
    {"\0\0\xFE\xFF"sv, "UTF-32BE"},
    {kByteOrderMark, ""},
    {"\xFF\xFE"sv, "UTF-16LE"},
    {"\xFE\xFF"sv, "UTF-16BE"},
});

// No UTF-8 has this byte, so the line that gets it is found to be undecodable.
constexpr char kUndecodableByte = '\xFF';

/// Moves whole characters from `bytes` to `text`. False if it stopped at one that is not valid.
bool convert(void* converter, std::string_view& bytes, std::string& text) {
  const size_t before = text.size();
  size_t left = bytes.size();
  size_t room = (4 * left) + 16;
  text.resize(before + room);
  char* from = const_cast<char*>(bytes.data());
  char* to = text.data() + before;
  const bool stopped = iconv(static_cast<iconv_t>(converter), &from, &left, &to, &room) == SIZE_MAX;
  const bool valid = !stopped || errno != EILSEQ;
  text.resize(text.size() - room);
  bytes.remove_prefix(bytes.size() - left);
  return valid;
}

}  // namespace

LineReader::LineReader(std::istream& input, std::optional<std::string> encoding, Ends ends)
    : input_(&input), ends_(ends), takes_flag_(encoding.has_value()) {
  use_encoding(std::move(encoding).value_or(""));
}

void LineReader::use_encoding(const std::string& name) {
  encoding_ = name;
  converter_.reset();
  if (name.empty()) return;
  const iconv_t opened = iconv_open("UTF-8", name.c_str());
  if (reinterpret_cast<intptr_t>(opened) == -1) {
    throw InputError(
        "--encoding or data.encoding is '{}', but must be a name that `iconv -l` lists, such as "
        "windows-1252",
        name);
  }
  converter_.reset(opened, iconv_close);
  // What must be skipped after a bad character is as long as a zero character.
  std::string text;
  for (unit_bytes_ = 1; unit_bytes_ < 4; unit_bytes_ *= 2) {
    std::string_view zero = "\0\0"sv.substr(0, unit_bytes_);
    if (!convert(opened, zero, text) || zero.empty()) break;
  }
  iconv(opened, nullptr, nullptr, nullptr, nullptr);
}

// Only the first byte is waited for, so that a pipe's line is answered before the next is written.
bool LineReader::read_bytes() {
  std::array<char, 8192> block{};
  const bool more = static_cast<bool>(input_->get(block[0]));
  if (more) bytes_.append(block.data(), 1 + input_->readsome(&block[1], block.size() - 1));
  if (input_->bad()) throw Error("cannot read the input: {}", system_error_text());
  return more;
}

void LineReader::read_mark() {
  const auto may_follow = [&](const Mark& mark) {
    return mark.first.size() > bytes_.size() && mark.first.starts_with(bytes_);
  };
  while (std::ranges::any_of(kMarks, may_follow) && read_bytes()) {
  }
  const auto* found = std::ranges::find_if(
      kMarks, [&](const Mark& mark) { return bytes_.starts_with(mark.first); });
  if (found == kMarks.end()) return;
  has_mark_ = true;
  bytes_.erase(0, found->first.size());
  use_encoding(found->second);
}

void LineReader::decode(bool at_end) {
  text_.clear();
  position_ = 0;
  if (!converter_) {
    text_.swap(bytes_);
    return;
  }
  std::string_view rest = bytes_;
  while (!rest.empty() && !convert(converter_.get(), rest, text_)) {
    text_ += kUndecodableByte;
    rest.remove_prefix(std::min(unit_bytes_, rest.size()));
  }
  bytes_.erase(0, bytes_.size() - rest.size());
  if (!at_end) return;
  // A converter may hold a last letter back, in case an accent follows.
  std::array<char, 16> held{};
  char* to = held.data();
  size_t room = held.size();
  iconv(static_cast<iconv_t>(converter_.get()), nullptr, nullptr, &to, &room);
  text_.append(held.data(), to);
  if (!std::exchange(bytes_, {}).empty()) text_ += kUndecodableByte;
}

bool LineReader::has_text() {
  if (!std::exchange(started_, true)) {
    read_mark();
    decode(false);
  }
  for (bool more = true; more && position_ == text_.size(); decode(!more)) more = read_bytes();
  return position_ < text_.size();
}

bool LineReader::take(char byte) {
  if (!has_text() || text_[position_] != byte) return false;
  ++position_;
  return true;
}

// False if it stopped short, at the limit.
bool LineReader::read_to_end_of_line(std::string& text, size_t most_bytes) {
  const char other_end = ends_ == Ends::kAny ? '\r' : '\n';
  for (bool ended = false; !ended && has_text();) {
    std::string_view part = std::string_view(text_).substr(position_);
    part = part.substr(0, part.find('\n'));
    part = part.substr(0, part.find(other_end));
    text += part;
    position_ += part.size();
    ended = position_ < text_.size();
    if (text.size() > most_bytes) return false;
  }
  // CR CR LF, which Python's csv module writes on Windows, ends one line.
  while (text.ends_with('\r')) text.pop_back();
  int64_t returns = 0;
  while (take('\r')) ++returns;
  if (!take('\n') && returns > 1) empty_lines_owed_ = returns - 1;
  return true;
}

TextLine::Fault LineReader::fault_of(const std::string& text) const {
  using enum TextLine::Fault;
  if (text.find('\0') != std::string::npos) return kZeroByte;
  if (within_long_line_) return kTooLong;
  return is_ascii(text) || is_valid_utf8(text) ? kNone : kUndecodable;
}

bool LineReader::next(TextLine& line) {
  line.fault = TextLine::Fault::kNone;
  for (line.text.clear(); within_long_line_; line.text.clear())
    within_long_line_ = !read_to_end_of_line(line.text, kLongestLine);
  if (empty_lines_owed_ > 0) {
    --empty_lines_owed_;
    line.number = ++lines_;
    return true;
  }
  if (!has_text()) return false;
  within_long_line_ = !read_to_end_of_line(line.text, kLongestLine);
  line.number = ++lines_;
  // On any line, since files get joined.
  if (line.text.starts_with(kByteOrderMark)) line.text.erase(0, kByteOrderMark.size());
  line.fault = fault_of(line.text);
  return true;
}

void LineReader::lengthen(TextLine& line, size_t most_bytes) {
  if (line.fault != TextLine::Fault::kTooLong) return;
  within_long_line_ = !read_to_end_of_line(line.text, most_bytes);
  line.fault = fault_of(line.text);
}

std::string LineReader::problem_of(const TextLine& line) const {
  if (line.fault == TextLine::Fault::kTooLong)
    return format_text("the line is longer than the limit of {} bytes", kLongestLine);
  const bool zero = line.fault == TextLine::Fault::kZeroByte;
  const std::string problem =
      format_text("the line {} {}", zero ? "has a zero byte, so it is not text in" : "is not",
                  encoding_.empty() ? "UTF-8" : encoding_);
  if (has_mark_) return problem + ", which the byte-order mark names";
  if (!takes_flag_) return problem + "; save the file as UTF-8 text";
  return format_text(
      "{}; name the right encoding with --encoding or data.encoding, as in {}", problem,
      zero ? "--encoding utf-16le"
           : "--encoding windows-1252 (Western European) or windows-1250 (Central European)");
}

bool LineReader::has_waiting() const {
  return !within_long_line_ &&
         (text_.find('\n', position_) != std::string::npos || input_->rdbuf()->in_avail() > 0);
}

}  // namespace modex
