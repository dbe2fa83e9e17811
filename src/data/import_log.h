#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"

namespace modex {

struct BadRow {
  std::string file;
  /// 0 if the whole file is at fault.
  int64_t line = 0;
  std::string problem;

  std::string message() const;
};

/// What `ImportLog::raise` throws.
class BadRowsError : public InputError {
 public:
  using InputError::InputError;
};

/// What an import has to say: its bad rows, and notes on what it assumed or passed over.
class ImportLog {
 public:
  static constexpr size_t kMostListed = 100'000;

  /// A line's first problem stands for it.
  void reject(const std::string& file, int64_t line, std::string_view problem);
  void remark(std::string text) { notes_.push_back(std::move(text)); }

  int64_t bad_row_count() const { return std::ssize(problems_) + unlisted_; }
  /// By file and line.
  std::vector<BadRow> bad_rows() const;
  const std::vector<std::string>& notes() const { return notes_; }
  /// Throws a BadRowsError that lists the bad rows, if there are any.
  void raise() const;

 private:
  std::vector<std::string> files_;
  std::map<std::pair<size_t, int64_t>, std::string> problems_;
  int64_t unlisted_ = 0;
  std::vector<std::string> notes_;
};

/// The start of a text that may be too long for a message.
std::string excerpt_of(std::string_view text, size_t most_bytes = 100);
/// As in "1 row" and "2 rows".
std::string count_of(int64_t count, std::string_view noun);

}  // namespace modex
