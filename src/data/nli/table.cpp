#include "data/nli/table.h"

#include <algorithm>

#include "core/format.h"
#include "data/json_row.h"
#include "data/nli/row.h"
#include "text/unicode.h"

namespace modex {
namespace {

/// A header's name as a JSON row spells it, so that "Sentence 1" is `sentence1`.
std::string pair_field_for(const std::string& column) {
  constexpr auto kFields = name_list("premise", "hypothesis", "sentence1", "sentence2", "label",
                                     "gold_label", "split", "partition");
  for (const std::string_view field : kFields) {
    if (bare_name(field) == bare_name(column)) return std::string(field);
  }
  return std::string(trim_blanks(column));
}

std::vector<std::string> pair_fields_for(std::vector<std::string> columns) {
  std::ranges::transform(columns, columns.begin(), pair_field_for);
  return columns;
}

Json row_of_cells(const std::vector<std::string>& fields, const std::vector<std::string>& cells) {
  Json row = Json::object();
  for (size_t i = 0; i < std::min(fields.size(), cells.size()); ++i) {
    if (!fields[i].empty()) row[fields[i]] = to_nfc(cells[i]);
  }
  return row;
}

}  // namespace

std::optional<CsvHeader> find_pair_header(TextReader& text) {
  return find_csv_header(text, [&](const std::vector<std::string>& cells) {
    const std::vector<std::string> fields = pair_fields_for(cells);
    const Json row = with_chosen_fields(row_of_cells(fields, fields), text.options().columns);
    const auto count = [&](const char* name, const char* other) {
      return row.contains(name) || row.contains(other) ? 1 : 0;
    };
    return count("premise", "sentence1") + count("hypothesis", "sentence2");
  });
}

void read_pair_table(TextReader& text, const CsvHeader& header,
                     const std::function<void(const Json&, int64_t)>& read) {
  const std::vector<std::string> fields = pair_fields_for(header.names.cells);
  for (const std::string& field : fields) {
    if (!field.empty() && std::ranges::count(fields, field) > 1)
      text.stop(header.names.line, format_text("two columns are named '{}'", excerpt_of(field)));
  }
  const Json names = with_chosen_fields(row_of_cells(fields, fields), text.options().columns);
  for (const auto& [name, other] :
       {std::pair("premise", "sentence1"), std::pair("hypothesis", "sentence2"),
        std::pair("label", "gold_label")}) {
    if (names.contains(name) || names.contains(other)) continue;
    text.stop(header.names.line,
              format_text("the header has no column for the {0}; it has: {1}; name the right one "
                          "with --columns {0}=NAME",
                          name, listing(header.names.cells)));
  }
  read_csv_rows(text, header, 0, [&](const CsvRecord& record) {
    read(row_of_cells(fields, record.cells), record.line);
  });
}

}  // namespace modex
