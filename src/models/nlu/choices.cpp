#include "models/nlu/choices.h"

#include <algorithm>

namespace modex {
namespace {

constexpr int kNone = -1;

int best_outside(std::span<const int> taken_families, std::span<const int> families,
                 std::span<const float> logits) {
  int best = kNone;
  for (int expert = 0; expert < std::ssize(families); ++expert) {
    if (std::ranges::count(taken_families, families[expert]) > 0) continue;
    if (best == kNone || logits[expert] > logits[best]) best = expert;
  }
  return best;
}

/// For each of a branch's experts, the rows that choose it.
std::vector<std::vector<int64_t>> choose(const Branch& branch, std::span<const float> logits,
                                         int64_t columns, int top_k) {
  std::vector<std::vector<int64_t>> chosen_by(branch.experts());
  std::vector<int> taken_families;
  for (int64_t row = 0; row * columns < std::ssize(logits); ++row) {
    for (taken_families.clear(); std::ssize(taken_families) < top_k;) {
      const int expert =
          best_outside(taken_families, branch.families, logits.subspan(row * columns, columns));
      if (expert == kNone) break;
      taken_families.push_back(branch.families[expert]);
      chosen_by[expert].push_back(row);
    }
  }
  return chosen_by;
}

}  // namespace

ExpertChoices::ExpertChoices(const std::vector<Branch>& branches,
                             std::span<const int64_t> rows_per_branch,
                             std::span<const float> logits, int64_t columns, int top_k) {
  int64_t first_row = 0;
  int64_t first_cell = 0;
  for (size_t index = 0; index < branches.size(); first_row += rows_per_branch[index++]) {
    const int64_t count = rows_per_branch[index];
    if (!branches[index].has_gate()) {
      for (int64_t row = 0; row < count; ++row) rows.push_back(first_row + row);
      cells.resize(rows.size(), std::ssize(logits));
      rows_per_expert.push_back(count);
      continue;
    }
    const auto chosen_by =
        choose(branches[index], logits.subspan(first_cell, count * columns), columns, top_k);
    for (int64_t expert = 0; expert < std::ssize(chosen_by); ++expert) {
      for (const int64_t row : chosen_by[expert]) {
        rows.push_back(first_row + row);
        cells.push_back(first_cell + (row * columns) + expert);
      }
      rows_per_expert.push_back(std::ssize(chosen_by[expert]));
    }
    first_cell += count * columns;
  }
}

}  // namespace modex
