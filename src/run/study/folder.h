#pragma once

#include <filesystem>
#include <vector>

#include "core/json.h"
#include "run/study/plan.h"

namespace modex {

/// A study's folder, as rank 0 of any of its tasks sees it. It keeps the results of different
/// configs from being mixed: once a chain has begun, its cells stay as study.json has them.
class StudyFolder {
 public:
  /// Writes study.json. Throws an InputError, naming the difference, if `chains` lacks or changes
  /// a cell of a chain that has begun, or if the folder holds something else than a study.
  StudyFolder(std::filesystem::path path, const std::vector<Chain>& chains);

  const std::filesystem::path& path() const { return path_; }
  bool finished(const Cell& cell) const;
  /// What `auto` has become in the runs so far, if any has begun.
  Precision settled_precision() const;

  /// Marks the chain as begun. Throws an InputError if another job has since changed it.
  void begin(const Chain& chain) const;
  /// Takes that back if the chain left nothing, so that a mistake in its settings can be fixed.
  void release(const Chain& chain) const;

  void write_report() const;

 private:
  std::filesystem::path record_file() const { return path_ / "study.json"; }
  void check_unused() const;
  void check_begun_cells(const Json& recorded) const;

  std::filesystem::path path_;
  /// The cells as study.json lists them.
  Json cells_;
};

}  // namespace modex
