#include <algorithm>

#include "core/format.h"
#include "data/nlu/formats/fields.h"
#include "data/nlu/formats/readers.h"
#include "data/nlu/formats/spans.h"

namespace modex {
namespace {

class TableReader {
 public:
  TableReader(TextReader& text, const CsvHeader& header)
      : text_(&text), names_(header.names.cells), fields_(names_, text.options().columns) {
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
    for (size_t i = 0; i < names_.size(); ++i) {
      const bool used = fields_.is_used(i);
      if (used && i != fields_.places[kSlots] &&
          (i != fields_.intent_name || i == fields_.places[kIntent]))
        needed_ = i + 1;
      if (!used && !trim_blanks(names_[i]).empty()) unused.emplace_back(trim_blanks(names_[i]));
    }
    if (!unused.empty()) text.remark("ignored the columns " + listing(unused));
  }

  size_t needed_cells() const { return needed_; }

  SourceRow read(const CsvRecord& record) {
    const auto cell_at = [&](std::optional<size_t> place) {
      return place && *place < record.cells.size() ? record.cells[*place] : std::string();
    };
    const auto cell = [&](FieldPlaces::Role role) { return cell_at(fields_.places[role]); };
    SourceRow row = with_slots(cell(kText), cell(kSlots), *text_, record.line);
    const auto name =
        fields_.intent_name ? std::optional(cell_at(fields_.intent_name)) : std::nullopt;
    row.utterance.intent = intent_in(cell(kIntent), name, *text_, record.line);
    row.utterance.domain = cell(kDomain);
    row.split = split_of_field(cell(kSplit));
    return row;
  }

 private:
  using enum FieldPlaces::Role;

  TextReader* text_;
  std::vector<std::string> names_;
  FieldPlaces fields_;
  size_t needed_ = 0;
};

}  // namespace

void read_table(TextReader& text, const SourceSink& sink) {
  const std::optional<CsvHeader> header = find_utterance_header(text);
  if (!header) throw InputError("no header names the columns 'text' and 'intent'");
  TableReader table(text, *header);
  read_csv_rows(text, *header, table.needed_cells(),
                [&](const CsvRecord& record) { sink(table.read(record)); });
}

}  // namespace modex
