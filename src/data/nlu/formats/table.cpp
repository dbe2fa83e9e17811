#include <algorithm>

#include "core/format.h"
#include "data/nlu/formats/csv.h"
#include "data/nlu/formats/fields.h"
#include "data/nlu/formats/readers.h"
#include "data/nlu/formats/spans.h"

namespace modex {
namespace {

// Spreadsheets pad rows with empty cells.
size_t filled_cells(const std::vector<std::string>& cells) {
  size_t count = cells.size();
  while (count > 0 && tidy_text(cells[count - 1]).empty()) --count;
  return count;
}

class TableReader {
 public:
  TableReader(TextReader& text, const CsvHeader& header)
      : text_(&text),
        names_(header.names.cells),
        fields_(names_, text.options().columns),
        width_(filled_cells(names_)),
        delimiter_(header.delimiter) {
    if (!fields_.ambiguity.empty())
      text.stop(header.names.line, "the columns " + fields_.ambiguity);
    const SourceOptions::Columns& chosen = text.options().columns;
    for (const FieldPlaces::Role role : {kText, kIntent, kDomain, kSplit, kSlots}) {
      if (fields_.has(role) || (role > kIntent && chosen[role].empty())) continue;
      text.stop(header.names.line,
                format_text("the header has no column '{}'; it has: {}; {}",
                            wanted_name(role, chosen), listing(names_), columns_advice(role)));
    }
    std::vector<std::string> unused;
    for (size_t i = 0; i < width_; ++i) {
      const bool used = fields_.is_used(i);
      if (used && i != fields_.places[kSlots] &&
          (i != fields_.intent_name || i == fields_.places[kIntent]))
        needed_ = i + 1;
      if (!used && !trim_blanks(names_[i]).empty()) unused.emplace_back(trim_blanks(names_[i]));
    }
    if (!unused.empty()) text.remark("ignored the columns " + listing(unused));
  }

  void read(const CsvRecord& record, const SourceSink& sink) {
    const size_t filled = filled_cells(record.cells);
    if (filled == 0) return;
    if (record.cells == names_) {
      text_->tally("passed over a repeat of the header", record.line);
      return;
    }
    if (filled > width_ || record.cells.size() < needed_) {
      throw InputError("the row has {}, but the header has {}{}",
                       count_of(filled > width_ ? filled : record.cells.size(), "cell"), width_,
                       filled > width_ && delimiter_ != '\t'
                           ? format_text("; put a text that holds '{}' in quotes", delimiter_)
                           : "");
    }
    const auto cell_at = [&](std::optional<size_t> place) {
      return place && *place < record.cells.size() ? record.cells[*place] : std::string();
    };
    const auto cell = [&](FieldPlaces::Role role) { return cell_at(fields_.places[role]); };
    Utterance utterance = with_slots(cell(kText), cell(kSlots), *text_, record.line);
    const auto name =
        fields_.intent_name ? std::optional(cell_at(fields_.intent_name)) : std::nullopt;
    utterance.intent = intent_in(cell(kIntent), name, *text_, record.line);
    utterance.domain = cell(kDomain);
    sink({std::move(utterance), split_of_field(cell(kSplit))});
  }

 private:
  using enum FieldPlaces::Role;

  TextReader* text_;
  std::vector<std::string> names_;
  FieldPlaces fields_;
  size_t width_;
  size_t needed_ = 0;
  char delimiter_;
};

}  // namespace

void read_table(TextReader& text, const SourceSink& sink) {
  const std::optional<CsvHeader> header = find_csv_header(text);
  if (!header) throw InputError("no header names the columns 'text' and 'intent'");
  for (TextLine line; text.next(line) && line.number < header->names.line;) {
    const bool blank = line.text.find_first_not_of(" \t,;|") == std::string::npos;
    if (!blank && !line.text.starts_with("sep="))
      text.tally("passed over what stands above the header", line.number);
  }
  TableReader table(text, *header);
  CsvReader records(text, header->delimiter);
  for (CsvRecord record; records.next(record);)
    text.attempt(record.line, [&] { table.read(record, sink); });
}

}  // namespace modex
