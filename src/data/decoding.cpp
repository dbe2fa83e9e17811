#include "data/decoding.h"

#include <iconv.h>

#include <array>
#include <cerrno>
#include <cstdint>

#include "core/error.h"
#include "text/unicode.h"

namespace modex {
namespace {

using namespace std::string_view_literals;

constexpr size_t kBlockBytes = size_t{1} << 16;

// The longer marks first.
constexpr auto kWideMarks = std::to_array<std::pair<std::string_view, const char*>>({
    {"\xFF\xFE\0\0"sv, "UTF-32LE"},
    {"\0\0\xFE\xFF"sv, "UTF-32BE"},
    {"\xFF\xFE"sv, "UTF-16LE"},
    {"\xFE\xFF"sv, "UTF-16BE"},
});

constexpr auto kBinaryMarks = std::to_array<std::pair<std::string_view, const char*>>({
    {"PK\x03\x04"sv, "a workbook or a zip archive; save it as CSV, or unpack it"},
    {"\xD0\xCF\x11\xE0"sv, "a workbook; save it as CSV"},
    {"\x1F\x8B"sv, "compressed with gzip; unpack it"},
    {"PAR1"sv, "in Parquet; save it as CSV or JSON Lines"},
});

void* open_iconv(const char* encoding) {
  const iconv_t state = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<intptr_t>(state) == -1)
    throw InputError("this system cannot read {}; save the file as UTF-8", encoding);
  return state;
}

}  // namespace

Transcoder::Transcoder(const char* encoding)
    : state_(open_iconv(encoding), [](void* state) { iconv_close(static_cast<iconv_t>(state)); }) {}

bool Transcoder::convert(std::string_view& bytes, std::string& text) {
  const size_t before = text.size();
  size_t left = bytes.size();
  size_t room = 3 * left;
  text.resize(before + room);
  char* from = const_cast<char*>(bytes.data());
  char* to = text.data() + before;
  const bool stopped =
      iconv(static_cast<iconv_t>(state_.get()), &from, &left, &to, &room) == SIZE_MAX;
  const bool valid = !stopped || errno == EINVAL;
  text.resize(text.size() - room);
  bytes.remove_prefix(bytes.size() - left);
  return valid;
}

void BlockReader::detect(std::string& start) {
  started_ = true;
  for (const auto& [mark, what] : kBinaryMarks) {
    if (start.starts_with(mark)) throw InputError("the file is {}", what);
  }
  for (const auto& [mark, encoding] : kWideMarks) {
    if (!start.starts_with(mark)) continue;
    start.erase(0, mark.size());
    wide_.emplace(encoding);
    break;
  }
  // Without a mark, UTF-16 shows by the zero halves of the ASCII that every format starts with.
  if (!wide_ && start.size() >= 4 && (start[0] == 0) != (start[1] == 0) &&
      (start[0] == 0) == (start[2] == 0) && (start[1] == 0) == (start[3] == 0)) {
    wide_.emplace(start[0] == 0 ? "UTF-16BE" : "UTF-16LE");
  }
  unicode_ = wide_ || start.starts_with(kByteOrderMark);
}

std::string BlockReader::next() {
  constexpr const char* kBroken = "the file is in UTF-16 or UTF-32, but damaged or cut short here";
  if (failure_ != nullptr) throw InputError("{}", failure_);
  std::string block(kBlockBytes, '\0');
  block.resize(input_->read(block.data(), std::ssize(block)).gcount());
  if (input_->bad()) throw Error("cannot read the data: {}", system_error_text());
  if (!started_) detect(block);
  if (wide_) {
    unfinished_ += block;
    std::string_view rest = unfinished_;
    block.clear();
    if (!wide_->convert(rest, block) || (input_->eof() && !rest.empty())) failure_ = kBroken;
    unfinished_ = std::string(rest);
  }
  if (const size_t zero = block.find('\0'); zero != std::string::npos) {
    block.resize(zero);
    failure_ = "the file is not text, or mixes UTF-16 with another encoding: it has a zero byte";
  }
  // What precedes a failure is returned first, so that the failure gets its own line's number.
  if (block.empty() && failure_ != nullptr) throw InputError("{}", failure_);
  return block;
}

std::optional<std::string> from_windows_1252(std::string_view line) {
  constexpr int kLongestRun = 4;
  int run = 0;
  unsigned char previous = 0;
  for (const unsigned char byte : line) {
    // Cyrillic, Greek or Chinese has no ASCII between its letters.
    run = byte < 0x80 ? 0 : run + 1;
    const bool utf8_too =
        (previous == 0xC3 && (byte & 0xC0U) == 0x80) || (previous == 0xE2 && byte == 0x80);
    if (run > kLongestRun || utf8_too) return std::nullopt;
    previous = byte;
  }
  thread_local Transcoder transcoder("WINDOWS-1252");
  std::string text;
  if (!transcoder.convert(line, text)) return std::nullopt;
  return text;
}

}  // namespace modex
