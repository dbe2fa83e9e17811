#include <algorithm>

#include "data/json_row.h"
#include "data/nlu/formats/exports.h"
#include "data/nlu/formats/json_rows.h"
#include "data/nlu/formats/readers.h"

namespace modex {
namespace {

enum class JsonLayout : uint8_t { kOther, kArray, kSplits, kRasa, kLuis, kClu };

/// As `val` and `oos_train` name theirs.
std::optional<Split> split_of_key(const std::string& key) {
  return split_of_word(key.substr(key.find_last_of("_-") + 1));
}

JsonLayout json_layout_of(const JsonPart& root) {
  if (root.is_array()) return JsonLayout::kArray;
  const std::vector<JsonPart> fields = root.parts();
  const auto has = [&](const char* key) {
    return std::ranges::find(fields, key, &JsonPart::key) != fields.end();
  };
  if (has("rasa_nlu_data")) return JsonLayout::kRasa;
  if (has("luis_schema_version")) return JsonLayout::kLuis;
  if (has("assets") && (has("projectFileVersion") || has("stringIndexType")))
    return JsonLayout::kClu;
  const auto is_split = [](const JsonPart& field) {
    return field.is_array() && split_of_key(field.key);
  };
  return std::ranges::any_of(fields, is_split) ? JsonLayout::kSplits : JsonLayout::kOther;
}

/// CLINC150's rows are [text, intent].
bool is_text_and_intent(const Json& row) {
  return row.is_array() && row.size() == 2 && row[0].is_string() && row[1].is_string();
}

bool starts_with_an_utterance(const JsonPart& array, const SourceOptions::Columns& chosen) {
  const std::vector<JsonPart> rows = array.parts();
  if (!array.is_array() || rows.empty()) return false;
  if (!array.key.empty() && is_text_and_intent(rows[0].value())) return true;
  std::vector<std::string> keys;
  for (const JsonPart& field : rows[0].parts()) keys.push_back(field.key);
  const FieldPlaces fields(keys, chosen);
  // `rasa test` lists a model's mistakes so, among the bot's files.
  return fields.has(FieldPlaces::kText) && fields.has(FieldPlaces::kIntent) &&
         std::ranges::count(keys, "intent_prediction") == 0;
}

void read_arrays(const JsonDocument& document, const std::vector<JsonPart>& arrays,
                 const SourceSink& sink) {
  JsonRows reader(document.file());
  for (const JsonPart& array : arrays) {
    const std::optional<Split> split = split_of_key(array.key);
    if (!split && document.root().is_object()) {
      document.file().tally("passed over a field that is named for no split", array.line,
                            excerpt_of(array.key, 40));
      continue;
    }
    document.for_each_row(array, [&](const Json& item, int64_t line) {
      SourceRow row = split && is_text_and_intent(item)
                          ? SourceRow{{.text = item[0].get<std::string>(),
                                       .intent = item[1].get<std::string>()}}
                          : reader.read(item, line);
      if (!row.split) row.split = split;
      sink(std::move(row));
    });
  }
  reader.finish();
}

}  // namespace

bool is_json_of_utterances(TextReader& text) {
  const JsonDocument document(text);
  const JsonPart& root = document.root();
  const auto has_rows = [&](const JsonPart& array) {
    return starts_with_an_utterance(array, text.options().columns);
  };
  const JsonLayout layout = json_layout_of(root);
  if (layout == JsonLayout::kArray) return has_rows(root);
  if (layout == JsonLayout::kSplits) return std::ranges::any_of(root.parts(), has_rows);
  return layout != JsonLayout::kOther;
}

void read_json_file(TextReader& text, const SourceSink& rows, const RuleSink& rules) {
  const JsonDocument document(text);
  const JsonPart& root = document.root();
  switch (json_layout_of(root)) {
    case JsonLayout::kArray:
      return read_arrays(document, {root}, rows);
    case JsonLayout::kSplits:
      return read_arrays(document, root.parts(), rows);
    case JsonLayout::kRasa:
      return read_rasa_json(document, rows, rules);
    case JsonLayout::kLuis:
      return read_luis(document, rows, rules);
    case JsonLayout::kClu:
      return read_clu(document, rows, rules);
    case JsonLayout::kOther:
      break;
  }
  std::vector<std::string> keys;
  for (const JsonPart& field : root.parts()) keys.push_back(excerpt_of(field.key, 40));
  text.stop(root.line,
            format_text("the JSON is not an array of rows, an object of splits, or a file of Rasa, "
                        "LUIS or CLU. Its fields are: {}. A row needs 'text' and 'intent', or the "
                        "fields that --columns names",
                        keys.empty() ? "none" : listing(keys)));
}

}  // namespace modex
