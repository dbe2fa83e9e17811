#include "data/json_row.h"

#include <algorithm>

#include "core/limits.h"
#include "text/unicode.h"

namespace modex {

Json parse_json_value(std::string_view text) {
  check_json_shape(text, kDeepestRow, kMostRowFields);
  return Json::parse(text, nullptr, false);
}

Json parse_row(const std::string& line) {
  Json row = parse_json_value(line);
  if (row.is_object()) return row;
  throw InputError("the line is not one JSON object{}",
                   line.starts_with('[') ? "; write an object per line, not a JSON array" : "");
}

std::string text_field(const Json& row, const char* key) {
  if (!row.contains(key)) throw InputError("the field '{}' is missing", key);
  if (!row[key].is_string()) throw InputError("the field '{}' must be a string", key);
  std::string text = row[key];
  if (trim(decode_utf8(text)).empty()) throw InputError("the field '{}' is empty", key);
  return text;
}

std::string checked_label(std::string_view label) {
  std::string trimmed = encode_utf8(trim(decode_utf8(label)));
  if (std::ranges::any_of(trimmed, [](unsigned char c) { return c < ' '; })) {
    throw InputError("the label {} holds a control character", Json(trimmed).dump());
  }
  return trimmed;
}

bool is_utterance_row(const Json& row) {
  return row.contains("utt") || row.contains("annot_utt") || row.contains("sentence") ||
         row.contains("sentence_annotation");
}

bool is_pair_row(const Json& row) {
  return !is_utterance_row(row) && (row.contains("sentence1") || row.contains("sentence2") ||
                                    row.contains("premise") || row.contains("hypothesis"));
}

}  // namespace modex
