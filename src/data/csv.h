#pragma once

#include <cstdint>
#include <functional>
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

struct CsvHeader {
  CsvRecord names;
  char delimiter = ',';
  /// Whether it names both of the columns that are looked for, and not just one.
  bool complete = false;
};

/// How many of the two columns that are looked for are among these.
using ColumnCounter = std::function<int(const std::vector<std::string>& names)>;

/// The header among the next lines, which stay unread. Titles and `sep=;` may precede it.
std::optional<CsvHeader> find_csv_header(TextReader& text, const ColumnCounter& count_wanted);

/// Streams the rows below a header, whose quoted cells may hold line breaks. A row is bad if it has
/// more cells than the header or fewer than `needed`, or if `read` throws an InputError.
void read_csv_rows(TextReader& text, const CsvHeader& header, size_t needed,
                   const std::function<void(const CsvRecord&)>& read);

/// A column's name in lower case, without spaces and punctuation.
std::string bare_name(std::string_view name);

}  // namespace modex
