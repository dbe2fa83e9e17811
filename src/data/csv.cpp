#include "data/csv.h"

#include <algorithm>
#include <cctype>

#include "core/format.h"
#include "text/unicode.h"

namespace modex {
namespace {

constexpr size_t kNoQuote = std::string_view::npos;

/// Splits one record, a line at a time.
class CellSplitter {
 public:
  enum class State : uint8_t { kDone, kInQuotes, kBroken };

  explicit CellSplitter(char delimiter) : delimiter_(delimiter) {}

  State feed(std::string_view line) {
    bool continued = !cells.empty();
    if (continued) cells.back() += '\n';
    for (size_t begin = 0;; continued = false) {
      const size_t quote = line.find_first_not_of(' ', begin);
      size_t end = line.find(delimiter_, begin);
      const std::string_view unquoted = line.substr(begin, end - begin);
      if (continued || (quote != kNoQuote && line[quote] == '"')) {
        if (!continued) cells.emplace_back();
        const size_t after = take_quoted(line, continued ? 0 : quote + 1);
        if (after == kNoQuote) return State::kInQuotes;
        const size_t next = line.find_first_not_of(delimiter_ == '\t' ? " " : " \t", after);
        if (next == kNoQuote || line[next] == delimiter_) {
          end = next;
        } else if (delimiter_ == '\t' && !continued) {
          cells.back() = unquoted;  // Many who write TSV quote nothing.
        } else {
          return State::kBroken;
        }
        // A stray quote in such a file would swallow the rows up to the next.
        if (continued && delimiter_ == '\t' && cells.back().find('\t') != kNoQuote)
          return State::kBroken;
      } else {
        cells.emplace_back(unquoted);
      }
      if (cells.size() > kMostRowFields)
        throw LimitError("the row has more cells than the limit of {}", kMostRowFields);
      if (end == kNoQuote) return State::kDone;
      begin = end + 1;
    }
  }

  std::vector<std::string> cells;

 private:
  // Returns the place after the closing quote, if this line has it.
  size_t take_quoted(std::string_view line, size_t begin) {
    while (true) {
      const size_t quote = line.find('"', begin);
      cells.back() += line.substr(begin, quote - begin);
      if (quote == kNoQuote) return kNoQuote;
      if (!line.substr(quote + 1).starts_with('"')) return quote + 1;
      cells.back() += '"';
      begin = quote + 2;
    }
  }

  char delimiter_;
};

/// Logs the records with broken quotes.
class CsvReader {
 public:
  CsvReader(TextReader& text, char delimiter) : text_(&text), delimiter_(delimiter) {}
  bool next(CsvRecord& record);

 private:
  TextReader* text_;
  char delimiter_;
  int64_t read_twice_until_ = 0;
};

bool CsvReader::next(CsvRecord& record) {
  using State = CellSplitter::State;
  for (TextLine line; text_->next(line);) {
    record.line = line.number;
    CellSplitter splitter(delimiter_);
    State state = State::kBroken;
    const auto feed = [&] {
      text_->attempt(record.line, [&] { state = splitter.feed(line.text); });
    };
    feed();
    std::vector<TextLine> swallowed;
    for (size_t bytes = line.text.size(); state == State::kInQuotes && text_->next(line);) {
      bytes += line.text.size() + 1;
      if (bytes > kLongestLine) {
        text_->stop(
            record.line,
            format_text("the row is longer than the limit of {} bytes; is a quote left open?",
                        kLongestLine));
      }
      feed();
      swallowed.push_back(line);
    }
    if (state == State::kDone) {
      record.cells = std::move(splitter.cells);
      return true;
    }
    text_->reject(record.line, state == State::kBroken && swallowed.empty()
                                   ? R"(text follows a closing quote; within quotes, write " as "")"
                                   : "a quote is not closed");
    // The lines after it are probably rows of their own.
    if (swallowed.empty() || record.line <= read_twice_until_) continue;
    read_twice_until_ = swallowed.back().number;
    for (; !swallowed.empty(); swallowed.pop_back()) text_->put_back(std::move(swallowed.back()));
  }
  return false;
}

// Spreadsheets pad rows with empty cells.
size_t filled_cells(const std::vector<std::string>& cells) {
  size_t count = cells.size();
  while (count > 0 && trim(decode_utf8(cells[count - 1])).empty()) --count;
  return count;
}

}  // namespace

std::optional<CsvHeader> find_csv_header(TextReader& text, const ColumnCounter& count_wanted) {
  constexpr size_t kLongestHeader = kMostRowFields - 1;
  constexpr int kLinesTried = 30;
  std::string delimiters = ",;\t|";
  std::optional<CsvHeader> partial;
  int tried = 0;
  for (const TextLine& line : text.peek()) {
    if (trim_blanks(line.text).empty() || line.text.size() > kLongestHeader) continue;
    if (++tried > kLinesTried) break;
    if (line.text.starts_with("sep=") && line.text.size() > 4 && line.text[4] > ' ' &&
        line.text[4] < '\x7F') {
      delimiters.insert(0, 1, line.text[4]);
    }
    for (const char delimiter : delimiters) {
      CellSplitter splitter(delimiter);
      if (splitter.feed(line.text) != CellSplitter::State::kDone) continue;
      const int wanted = count_wanted(splitter.cells);
      CsvHeader header{{splitter.cells, line.number}, delimiter, wanted == 2};
      if (header.complete) return header;
      const bool several = splitter.cells.size() > 1 && !trim_blanks(splitter.cells[1]).empty();
      if (!partial && several && wanted > 0) partial = header;
    }
  }
  return partial;
}

void read_csv_rows(TextReader& text, const CsvHeader& header, size_t needed,
                   const std::function<void(const CsvRecord&)>& read) {
  for (TextLine line; text.next(line) && line.number < header.names.line;) {
    const bool blank = line.text.find_first_not_of(" \t,;|") == std::string::npos;
    if (!blank && !line.text.starts_with("sep="))
      text.tally("passed over what stands above the header", line.number);
  }
  const std::vector<std::string>& names = header.names.cells;
  const size_t width = filled_cells(names);
  // Where all rows have the header's cells, no stray delimiter has made the one without a name.
  bool even = true;
  CsvReader records(text, header.delimiter);
  for (CsvRecord record; records.next(record);) {
    const size_t filled = filled_cells(record.cells);
    if (filled == 0) continue;
    if (record.cells == names) {
      text.tally("passed over a repeat of the header", record.line);
      continue;
    }
    const bool too_many = filled > width && (!even || record.cells.size() != names.size());
    even &= record.cells.size() >= names.size();
    text.attempt(record.line, [&] {
      if (too_many || record.cells.size() < needed) {
        throw InputError(
            "the row has {}, but the header has {}{}",
            count_of(too_many ? filled : record.cells.size(), "cell"), width,
            too_many && header.delimiter != '\t'
                ? format_text("; put a text that holds '{}' in quotes", header.delimiter)
                : "");
      }
      if (filled > width) {
        text.tally(format_text("ignored column {}, which has no name", filled), record.line,
                   excerpt_of(record.cells[filled - 1], 40));
      }
      read(record);
    });
  }
}

std::string bare_name(std::string_view name) {
  std::string bare;
  for (const unsigned char c : name) {
    if (std::isalnum(c) != 0) bare += static_cast<char>(std::tolower(c));
  }
  return bare;
}

}  // namespace modex
