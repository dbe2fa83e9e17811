#pragma once

#include <string>
#include <vector>

#include "infer/nli/model.h"

namespace modex {

/// A premise, a hypothesis and perhaps a signature, with tabs between them.
Pair parse_pair_line(std::string_view line);

/// Throws an InputError if the model cannot answer it.
void check_answerable(const NliModel& model, const Pair& pair);

/// A line of JSON for each pair, with its label, cluster and path.
std::vector<std::string> predict_nli(const NliModel& model, std::span<const Pair> pairs);

}  // namespace modex
