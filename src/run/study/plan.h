#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "config/run.h"
#include "run/study/file.h"

namespace modex {

/// One run of a study. A chain's first is trained, and each later one updates the one before.
struct Cell {
  /// Relative to the study's folder.
  std::string run;
  std::optional<int> timestep;
  /// All that it changes in the base config, and the result.
  std::vector<std::string> overrides;
  RunConfig config;
  /// For an update, the overrides in which it departs from the model that it is given.
  std::vector<std::string> changes;
};

/// The cells of one variant, candidate, seed and trial, in the order of their timesteps.
struct Chain {
  /// Relative to the study's folder.
  std::string folder;
  std::string variant;
  std::string candidate;
  uint64_t seed = 0;
  int trial = 0;
  std::vector<Cell> cells;

  /// One line, with the folder and the labels.
  std::string describe() const;
};

/// Every chain, with trials changing fastest. It loads each cell's config, and throws an
/// InputError for the first that is impossible.
std::vector<Chain> plan_study(const StudyFile& study, const std::vector<std::string>& overrides,
                              const std::filesystem::path& out);

/// Every `tasks`th chain, from number `task`.
std::vector<Chain> chains_of_task(const std::vector<Chain>& chains, int task, int tasks);

/// What `update` is given for a cell: its changes, and the keys that a model does not hand down.
std::vector<std::string> update_overrides(const Cell& cell);

}  // namespace modex
