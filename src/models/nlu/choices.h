#pragma once

#include <span>
#include <vector>

#include "models/nlu/spec.h"

namespace modex {

/// Which experts one layer's rows go to. A row has a copy for each, and the copies are sorted by
/// expert. Gated rows are those of the branches that have a gate, in order.
struct ExpertChoices {
  /// `logits` is [gated rows, columns]. A row takes its `top_k` best experts, but at most one of a
  /// family; ties go to the lower number.
  ExpertChoices(const std::vector<Branch>& branches, std::span<const int64_t> rows_per_branch,
                std::span<const float> logits, int64_t columns, int top_k);

  std::vector<int64_t> rows_per_expert;
  // By copy.
  std::vector<int64_t> rows;
  /// The logit that chose it, or one past the last logit if there was no choice.
  std::vector<int64_t> cells;
};

}  // namespace modex
