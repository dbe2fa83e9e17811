#pragma once

#include <span>
#include <vector>

#include "core/random.h"
#include "text/utterance.h"

namespace modex {

/// How many real rows the router's background class has one row for.
constexpr size_t kRowsPerNonsense = 16;

/// Rows of no domain or intent, whose words are random characters of `rows`. They have no digits,
/// since a number is a fair answer whatever its value.
std::vector<Utterance> make_nonsense(std::span<const Utterance> rows, size_t count, Random random);

}  // namespace modex
