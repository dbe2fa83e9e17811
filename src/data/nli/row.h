#pragma once

#include <optional>
#include <string>

#include "config/data.h"
#include "core/json.h"
#include "data/split.h"
#include "text/pair.h"

namespace modex {

/// A row whose `premise`, `hypothesis` and `label` are the fields that `chosen` names for them, in
/// any case. One whose field is missing is missing too.
Json with_chosen_fields(Json row, const SourceOptions::Columns& chosen);

/// A row's pair, or nothing if it is labelled "-". An empty `signature_key` is detected.
std::optional<Pair> pair_in(const Json& row, const std::string& signature_key);
/// The split that the row names, if any.
std::optional<Split> split_in(const Json& row);

}  // namespace modex
