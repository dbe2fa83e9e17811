#pragma once

#include <cstdint>
#include <deque>
#include <istream>
#include <string>
#include <string_view>
#include <vector>

#include "config/data.h"
#include "core/limits.h"
#include "data/import_log.h"
#include "text/line_reader.h"

namespace modex {

/// What `TextReader::stop` throws, once the log has the problem.
class ReadingStopped : public InputError {
 public:
  using InputError::InputError;
};

/// Streams the lines of a source's file, and logs what is wrong with them.
class TextReader {
 public:
  TextReader(std::istream& input, std::string name, ImportLog& log, SourceOptions options = {})
      : lines_(input, options.encoding),
        name_(std::move(name)),
        log_(&log),
        options_(std::move(options)) {}

  /// False at the end. Throws an InputError if the rest cannot be read.
  bool next(TextLine& line);
  /// The next few lines, which are still to be read. So a pipe's format can be told too. The first
  /// may be as long as a JSON file.
  const std::deque<TextLine>& peek();
  void put_back(TextLine line) { ahead_.push_front(std::move(line)); }
  /// All the remaining lines, as for YAML.
  std::string rest(size_t most_bytes);

  const std::string& name() const { return name_; }
  const SourceOptions& options() const { return options_; }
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
  /// Counts something that may happen on many lines. `finish` makes one note of each kind, with
  /// the first example.
  void tally(std::string_view what, int64_t line, std::string_view example = "");
  void finish();

 private:
  struct Tally {
    std::string what;
    int64_t first_line = 0;
    std::string example;
    int64_t count = 0;
  };

  bool read_line(TextLine& line);
  bool take_line(TextLine& line);
  [[noreturn]] void stop_as_too_large(int64_t line, size_t most_bytes);

  LineReader lines_;
  std::string name_;
  ImportLog* log_;
  SourceOptions options_;
  std::deque<TextLine> ahead_;
  std::vector<Tally> tallies_;
  bool has_text_ = false;
};

/// Without the spaces and tabs around it.
std::string_view trim_blanks(std::string_view text);
/// Whether a file's first line opens a JSON array or object.
bool starts_as_json(std::string_view line);

}  // namespace modex
