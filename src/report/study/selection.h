#pragma once

#include <string>
#include <vector>

#include "report/study/cells.h"

namespace modex::reporting {

/// Which of a variant's candidates is reported.
struct CandidateSelection {
  struct Candidate {
    std::string name;
    CellGroup cells;
    int64_t finished = 0;
    /// Over the compared cells.
    double mean_dev = kMissing;
  };

  std::vector<Candidate> candidates;
  size_t best = 0;
  /// How many cells of each candidate were compared: those that all have finished, with dev scores.
  int64_t compared = 0;
  /// Whether cells that are still to finish may change the choice.
  bool provisional = false;

  const Candidate& selected() const { return candidates[best]; }
};

/// Takes the best mean dev score, or with nothing to compare, the most finished cells. The first
/// listed wins a tie.
CandidateSelection select_candidate(const CellGroup& variant);

}  // namespace modex::reporting
