#pragma once

#include <span>

#include "data/nli/corpus.h"

namespace modex {

/// Generates the nested variant over the clauses of joint's splits, and adds its rows to the pool.
NliVariant derive_nested(ImportedPairs& corpus, std::span<const size_t> groups);

}  // namespace modex
