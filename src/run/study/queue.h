#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "core/files.h"
#include "run/study/folder.h"

namespace modex {

/// The arguments of one cell's `train` or `update`, as rank 0 hands them to all ranks.
struct CellJob {
  /// Empty when no cell is left.
  std::string out;
  /// Either a config to train, or a model to update.
  std::string config;
  std::string model;
  std::vector<std::string> overrides;

  static auto fields(auto& self) {
    return std::tie(self.out, self.config, self.model, self.overrides);
  }
};

/// Walks through one task's unfinished cells, on rank 0.
class StudyQueue {
 public:
  StudyQueue(const StudyFolder& folder, std::vector<Chain> chains);
  StudyQueue(const StudyQueue&) = delete;
  StudyQueue& operator=(const StudyQueue&) = delete;
  ~StudyQueue();

  /// Call it once the last job has returned. If that job did not finish, as with
  /// train.stop_after_steps, the rest of its chain is passed over.
  CellJob next();

 private:
  CellJob job_of(const Chain& chain);
  void leave_chain();

  const StudyFolder* folder_;
  std::vector<Chain> chains_;
  size_t chain_ = 0;
  size_t cell_ = 0;
  bool cell_was_tried_ = false;
  std::optional<StagedFile> config_file_;
};

}  // namespace modex
