#include <algorithm>
#include <cctype>

#include "data/json_row.h"
#include "data/nlu/formats/bio.h"
#include "data/nlu/formats/fields.h"
#include "data/nlu/formats/readers.h"

namespace modex {
namespace {

SourceFormat kind_of_json(const std::deque<TextLine>& lines, const SourceOptions::Columns& chosen) {
  const std::string_view first = trim_blanks(lines.front().text);
  // Within an array or an indented object, a line may be an object too.
  if (first.size() > kLongestLine || (starts_as_json(first) && !first.starts_with('{')) ||
      first == "{" || (first.starts_with('{') && first.ends_with('['))) {
    return SourceFormat::kJsonFile;
  }
  int objects = 0;
  for (const TextLine& line : lines) {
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
    ++objects;
  }
  return objects > 1 ? SourceFormat::kOtherRows : SourceFormat::kJsonFile;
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
  if (starts_as_json(lines.front().text)) return kind_of_json(lines, chosen);
  const bool tagged = is_mostly_tagged(lines);
  if (!tagged && starts_as_rasa_markdown(lines)) return SourceFormat::kRasaMarkdown;
  const std::optional<CsvHeader> header = find_utterance_header(text);
  if (header && header->complete) return SourceFormat::kTable;
  if (tagged) return SourceFormat::kConll;
  if (starts_as_yaml(lines)) return SourceFormat::kYaml;
  // The first row may be the bad one.
  if (const SourceFormat json = kind_of_json(lines, chosen); json != SourceFormat::kJsonFile)
    return json;
  return header ? SourceFormat::kTable : SourceFormat::kUnknown;
}

}  // namespace modex
