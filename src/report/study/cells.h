#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "config/run.h"
#include "report/run/results.h"

namespace modex::reporting {

/// Nothing for a run on all the data.
using Timestep = std::optional<int64_t>;

/// One run of a study, as study.json lists it, and what came of it.
struct ReportedCell {
  /// From the study's folder.
  std::string run;
  std::string variant;
  std::string candidate;
  int64_t seed = 0;
  int64_t trial = 0;
  Timestep timestep;
  std::vector<std::string> overrides;
  TaskKind task = TaskKind::kNlu;
  /// Of sentence pairs, such as joint.
  std::string data_variant;
  RunResults results;
  bool has_page = false;

  bool same_chain(const ReportedCell& other) const {
    return seed == other.seed && trial == other.trial;
  }
  /// Whether the two can be compared as a pair.
  bool same_place(const ReportedCell& other) const {
    return same_chain(other) && timestep == other.timestep;
  }
};

using CellGroup = std::vector<const ReportedCell*>;

/// Throws an InputError if study.json is of a newer version, or names a run outside `study`.
std::vector<ReportedCell> read_reported_cells(const std::filesystem::path& study);

/// Splits `cells` by a label, in the order in which the labels first appear.
std::vector<CellGroup> group_by(const CellGroup& cells, std::string ReportedCell::* label);

/// The finished cell of `cells` with the same seed, trial and timestep as `cell`, or null.
const ReportedCell* finished_twin(const CellGroup& cells, const ReportedCell& cell);

}  // namespace modex::reporting
