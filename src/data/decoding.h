#pragma once

#include <istream>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace modex {

/// Turns an encoding into UTF-8, with iconv.
class Transcoder {
 public:
  explicit Transcoder(const char* encoding);
  /// Moves whole characters from `bytes` to `text`. False if it stopped at one that is not valid.
  bool convert(std::string_view& bytes, std::string& text);

 private:
  std::unique_ptr<void, void (*)(void*)> state_;
};

/// A stream's bytes in blocks, without a byte-order mark. UTF-16 and UTF-32 become UTF-8.
class BlockReader {
 public:
  explicit BlockReader(std::istream& input) : input_(&input) {}

  /// Empty at the end. Throws an InputError for what is not text.
  std::string next();
  /// Whether the start of the stream has settled that the blocks are UTF-8.
  bool is_unicode() const { return unicode_; }

 private:
  void detect(std::string& start);

  std::istream* input_;
  std::optional<Transcoder> wide_;
  std::string unfinished_;
  const char* failure_ = nullptr;
  bool started_ = false;
  bool unicode_ = false;
};

/// A line that is not UTF-8 as Windows-1252, unless it looks like some other encoding.
std::optional<std::string> from_windows_1252(std::string_view line);

}  // namespace modex
