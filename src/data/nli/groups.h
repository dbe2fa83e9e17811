#pragma once

#include <span>
#include <vector>

#include "data/nli/corpus.h"

namespace modex {

/// For each row, the first row of its group. Rows are related, and so in one group, if their
/// embedded clauses or their premises have the same normal form.
std::vector<size_t> group_rows(std::span<const PoolRow> pool);

/// Assigns whole groups to splits, about 80/10/10 within each construction.
NliVariant split_groups(std::span<const PoolRow> pool, std::span<const size_t> groups);

}  // namespace modex
