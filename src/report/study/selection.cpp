#include "report/study/selection.h"

#include <algorithm>

#include "report/study/statistics.h"

namespace modex::reporting {

namespace {

using Candidate = CandidateSelection::Candidate;

bool has_dev_score(const ReportedCell* cell) {
  return cell != nullptr && !cell->results.summary.dev.metrics.empty();
}

/// The cells of the first candidate whose twin has a dev score in every candidate.
CellGroup common_cells(const std::vector<Candidate>& candidates) {
  CellGroup common = candidates.front().cells;
  for (const Candidate& candidate : candidates) {
    std::erase_if(common, [&](const ReportedCell* cell) {
      return !has_dev_score(finished_twin(candidate.cells, *cell));
    });
  }
  return common;
}

}  // namespace

CandidateSelection select_candidate(const CellGroup& variant) {
  CandidateSelection selection;
  std::vector<Candidate>& candidates = selection.candidates;
  for (const CellGroup& cells : group_by(variant, &ReportedCell::candidate))
    candidates.push_back({.name = cells.front()->candidate, .cells = cells});

  const CellGroup common = common_cells(candidates);
  selection.compared = std::ssize(common);
  for (Candidate& candidate : candidates) {
    candidate.finished = std::ranges::count_if(
        candidate.cells, [](const ReportedCell* cell) { return cell->results.finished; });
    selection.provisional |=
        candidates.size() > 1 && candidate.finished < std::ssize(candidate.cells);
    Mean dev;
    for (const ReportedCell* cell : common)
      dev.add(finished_twin(candidate.cells, *cell)->results.summary.dev.metrics.front().value);
    candidate.mean_dev = dev.value();
  }

  const auto best = common.empty() ? std::ranges::max_element(candidates, {}, &Candidate::finished)
                                   : std::ranges::max_element(candidates, {}, &Candidate::mean_dev);
  selection.best = best - candidates.begin();
  return selection;
}

}  // namespace modex::reporting
