#include "data/nlu/formats/csv.h"

#include <algorithm>

#include "core/format.h"
#include "data/nlu/formats/fields.h"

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

}  // namespace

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

std::optional<CsvHeader> find_csv_header(TextReader& text) {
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
      const FieldPlaces fields(splitter.cells, text.options().columns);
      const bool has_text = fields.has(FieldPlaces::kText);
      const bool has_intent = fields.has(FieldPlaces::kIntent);
      CsvHeader header{{splitter.cells, line.number}, delimiter, has_text && has_intent};
      if (header.complete) return header;
      const bool several = splitter.cells.size() > 1 && !trim_blanks(splitter.cells[1]).empty();
      if (!partial && several && (has_text || has_intent)) partial = header;
    }
  }
  return partial;
}

}  // namespace modex
