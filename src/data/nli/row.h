#pragma once

#include <optional>
#include <string>

#include "core/json.h"
#include "data/split.h"
#include "text/pair.h"

namespace modex {

/// A row's pair, or nothing if it is labelled "-". An empty `signature_key` is detected.
std::optional<Pair> pair_in(const Json& row, const std::string& signature_key);
/// The split that the row names, if any.
std::optional<Split> split_in(const Json& row);

}  // namespace modex
