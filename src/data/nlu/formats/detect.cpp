#include <algorithm>
#include <cctype>

#include "data/json_row.h"
#include "data/nlu/formats/bio.h"
#include "data/nlu/formats/csv.h"
#include "data/nlu/formats/fields.h"
#include "data/nlu/formats/readers.h"

namespace modex {
namespace {

SourceFormat kind_of_json(const std::deque<TextLine>& lines, const SourceOptions::Columns& chosen) {
  SourceFormat other = SourceFormat::kOtherJson;
  for (const TextLine& line : lines) {
    // Within an indented document, a line may be an object too.
    if (line.number == lines.front().number && trim_blanks(line.text).size() == 1) break;
    Json row;
    try {
      row = parse_row(line.text);
    } catch (const InputError&) {
      continue;
    }
    std::vector<std::string> keys;
    for (const auto& item : row.items()) keys.push_back(item.key());
    if (layout_of(keys, chosen) != RowLayout::kPlain) return SourceFormat::kPublished;
    const FieldPlaces fields(keys, chosen);
    if (fields.has(FieldPlaces::kText) || fields.has(FieldPlaces::kIntent) || is_pair_row(row))
      return SourceFormat::kJsonLines;
    other = SourceFormat::kOtherRows;
  }
  return other;
}

bool starts_as_json(std::string_view line) {
  if (!line.starts_with('[')) return line.starts_with('{');
  const std::string_view rest = trim_blanks(line.substr(1));
  return rest.empty() || rest.find_first_of("{[]") == 0;
}

bool is_mostly_tagged(const std::deque<TextLine>& lines) {
  int tagged = 0;
  int others = 0;
  for (const TextLine& line : lines) {
    const std::string_view content = trim_blanks(line.text);
    if (content.empty() || content.starts_with('#')) continue;
    const size_t gap = content.find_last_of(" \t");
    ++(gap != std::string_view::npos && is_bio_tag(content.substr(gap + 1)) ? tagged : others);
  }
  return tagged > 0 && tagged >= others;
}

bool starts_as_yaml(const std::deque<TextLine>& lines) {
  for (const TextLine& line : lines) {
    const std::string_view content = trim_blanks(line.text);
    if (content.empty() || content.starts_with('#')) continue;
    if (content.starts_with("---") || content.starts_with("%YAML") ||
        content.starts_with("- intent:")) {
      return true;
    }
    const size_t colon = content.find(':');
    const std::string_view key = trim_blanks(content.substr(0, colon));
    return colon != std::string_view::npos && key.find_first_of(" ,;\t") == std::string_view::npos;
  }
  // Nothing but comments so far, as of a licence.
  return !lines.empty();
}

}  // namespace

SourceFormat detect_format(TextReader& text) {
  const std::deque<TextLine>& lines = text.peek();
  if (lines.empty()) return SourceFormat::kUnknown;
  const SourceOptions::Columns& chosen = text.options().columns;
  if (starts_as_json(trim_blanks(lines.front().text))) return kind_of_json(lines, chosen);
  const bool tagged = is_mostly_tagged(lines);
  const std::optional<CsvHeader> header = find_csv_header(text);
  if (header && header->complete) return SourceFormat::kTable;
  if (tagged) return SourceFormat::kConll;
  if (starts_as_yaml(lines)) return SourceFormat::kYaml;
  // The first row may be the bad one.
  if (const SourceFormat json = kind_of_json(lines, chosen); json != SourceFormat::kOtherJson)
    return json;
  return header ? SourceFormat::kTable : SourceFormat::kUnknown;
}

}  // namespace modex
