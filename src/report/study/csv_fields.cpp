#include "report/study/csv_fields.h"

#include <cmath>

#include "core/files.h"
#include "core/format.h"

namespace modex::reporting::csv {

namespace {

std::string line_of(const std::vector<Field>& fields, std::string Field::* part) {
  std::string line;
  for (const Field& field : fields) line += field.*part + ',';
  line.back() = '\n';
  return line;
}

}  // namespace

std::string text(std::string_view value) {
  // Some spreadsheets skip white space before they look for a formula.
  const bool risky = value.find_first_of("=+-@ \t\r\n") == 0;
  std::string quoted = risky ? "\"'" : "\"";
  for (const char c : value) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string number(double value) { return std::isfinite(value) ? format_text("{}", value) : ""; }

std::string flag(bool value) { return value ? "true" : "false"; }

void write_cells(const fs::path& file, const StudyResults& study, FieldsOf fields_of) {
  std::string lines = line_of(fields_of({}, false), &Field::column);
  for (const ReportedCell* cell : study.cells)
    lines += line_of(fields_of(*cell, study.is_selected(*cell)), &Field::value);
  write_file(file, lines);
}

}  // namespace modex::reporting::csv
