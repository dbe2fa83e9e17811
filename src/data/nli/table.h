#pragma once

#include <functional>
#include <optional>

#include "core/json.h"
#include "data/csv.h"

namespace modex {

/// The header among the next lines, if it names a premise or a hypothesis.
std::optional<CsvHeader> find_pair_header(TextReader& text);

/// Gives each row of a table as the JSON object that says the same.
void read_pair_table(TextReader& text, const CsvHeader& header,
                     const std::function<void(const Json& row, int64_t line)>& read);

}  // namespace modex
