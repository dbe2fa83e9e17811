#pragma once

#include <string>
#include <string_view>

#include "core/json.h"

// One row of a JSON Lines source. Errors are InputErrors, to which the reader adds the place.
namespace modex {

/// Discarded if it is not JSON. Throws a LimitError for too deep a nesting or too many fields.
Json parse_json_value(std::string_view text);
Json parse_row(const std::string& line);
/// A string that is there and is not blank.
std::string text_field(const Json& row, const char* key);
/// The label without the space around it.
std::string checked_label(std::string_view label);

bool is_utterance_row(const Json& row);
bool is_pair_row(const Json& row);

}  // namespace modex
