#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "data/text_reader.h"

namespace modex {

struct CsvRecord {
  std::vector<std::string> cells;
  /// The line on which it starts.
  int64_t line = 0;
};

/// Streams records, whose quoted cells may hold line breaks. It logs those with broken quotes.
class CsvReader {
 public:
  CsvReader(TextReader& text, char delimiter) : text_(&text), delimiter_(delimiter) {}
  bool next(CsvRecord& record);

 private:
  TextReader* text_;
  char delimiter_;
  int64_t read_twice_until_ = 0;
};

struct CsvHeader {
  CsvRecord names;
  char delimiter = ',';
  /// Whether it names both the text and the intent, and not just one.
  bool complete = false;
};

/// The header among the next lines, which stay unread. Titles and `sep=;` may precede it.
std::optional<CsvHeader> find_csv_header(TextReader& text);

}  // namespace modex
