#pragma once

#include <cstdint>
#include <deque>
#include <istream>
#include <string>
#include <string_view>
#include <vector>

#include "core/limits.h"
#include "data/decoding.h"
#include "data/import_log.h"

namespace modex {

struct TextLine {
  /// UTF-8, without its line end.
  std::string text;
  int64_t number = 0;
};

/// What `TextReader::stop` throws, once the log has the problem.
class ReadingStopped : public InputError {
 public:
  using InputError::InputError;
};

/// Streams the lines of a file however it was saved, and logs what is wrong with them.
class TextReader {
 public:
  TextReader(std::istream& input, std::string name, ImportLog& log)
      : blocks_(input), name_(std::move(name)), log_(&log) {}

  /// False at the end. Throws an InputError if the rest cannot be read.
  bool next(TextLine& line);
  /// The next few lines, which are still to be read. So a pipe's format can be told too.
  const std::deque<TextLine>& peek();
  void put_back(TextLine line) { ahead_.push_front(std::move(line)); }
  /// All the remaining lines, as for YAML.
  std::string rest(size_t most_bytes);

  const std::string& name() const { return name_; }
  /// Logs a bad row.
  void reject(int64_t line, std::string_view problem) { log_->reject(name_, line, problem); }
  /// Runs `read`, and logs an InputError as the problem of this line.
  template <typename Read>
  void attempt(int64_t line, Read read) {
    try {
      read();
    } catch (const ReadingStopped&) {
      throw;
    } catch (const LimitError& error) {
      stop(line, error.what());
    } catch (const InputError& error) {
      reject(line, error.what());
    }
  }
  /// Logs a problem after which nothing more is read.
  [[noreturn]] void stop(int64_t line, std::string_view problem);

  void remark(std::string_view text);
  /// Counts something that may happen on many lines. `finish` makes one note of each kind.
  void tally(std::string_view what, int64_t line);
  void finish();

 private:
  struct Tally {
    std::string what;
    int64_t first_line = 0;
    int64_t count = 0;
  };

  bool has_bytes();
  bool take(char byte);
  bool read_line(TextLine& line);
  void decode(TextLine& line);

  BlockReader blocks_;
  std::string name_;
  ImportLog* log_;
  std::string block_;
  size_t position_ = 0;
  int64_t lines_ = 0;
  std::deque<TextLine> ahead_;
  int64_t empty_lines_owed_ = 0;
  int64_t first_utf8_ = 0;
  int64_t first_windows_ = 0;
  std::vector<Tally> tallies_;
};

/// Without the spaces and tabs around it.
std::string_view trim_blanks(std::string_view text);

}  // namespace modex
