#pragma once

#include <cstdint>
#include <istream>
#include <memory>
#include <optional>
#include <string>

namespace modex {

struct TextLine {
  enum class Fault : uint8_t { kNone, kTooLong, kZeroByte, kUndecodable };

  /// UTF-8 without the line end. With a fault, it may be cut short or be no UTF-8.
  std::string text;
  int64_t number = 0;
  Fault fault = Fault::kNone;
};

/// Turns bytes into lines of text, for every command. It never guesses an encoding, never holds
/// much more than `kLongestLine` bytes, and does not wait for more input than the line's.
class LineReader {
 public:
  enum class Ends : uint8_t { kAny, kLineFeed };

  /// A byte-order mark wins over `encoding`, which is the value of --encoding and may be empty. It
  /// is absent for a file that the flag does not apply to.
  explicit LineReader(std::istream& input, std::optional<std::string> encoding = std::nullopt,
                      Ends ends = Ends::kAny);

  /// False at the end. A line with a fault does not disturb those after it.
  bool next(TextLine& line);
  /// Reads on in the last line if it was too long, until it ends or has over `most_bytes`.
  void lengthen(TextLine& line, size_t most_bytes);
  /// What is wrong with a line that has a fault, and how to mend it.
  std::string problem_of(const TextLine& line) const;
  /// Whether more input has arrived already.
  bool has_waiting() const;

 private:
  void use_encoding(const std::string& name);
  bool read_bytes();
  void read_mark();
  void decode(bool at_end);
  bool has_text();
  bool take(char byte);
  bool read_to_end_of_line(std::string& text, size_t most_bytes);
  TextLine::Fault fault_of(const std::string& text) const;

  std::istream* input_;
  Ends ends_;
  bool takes_flag_;
  bool started_ = false;
  bool has_mark_ = false;
  /// Empty, and without a converter, for UTF-8.
  std::string encoding_;
  std::shared_ptr<void> converter_;
  size_t unit_bytes_ = 1;
  std::string bytes_;
  std::string text_;
  size_t position_ = 0;
  int64_t lines_ = 0;
  int64_t empty_lines_owed_ = 0;
  bool within_long_line_ = false;
};

}  // namespace modex
