#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "checkpoint/run_files.h"
#include "parallel/channel.h"

namespace modex {

/// A run has checkpoints, but no whole one.
class AllDamaged : public InputError {
 public:
  using InputError::InputError;
};

/// A run's checkpoints, and the model that is taken from them. Only the job that holds the run's
/// lock may change it.
class CheckpointManager {
 public:
  explicit CheckpointManager(std::filesystem::path run) : run_(std::move(run)) {}

  std::filesystem::path folder() const { return RunFiles(run_).checkpoints(); }
  std::filesystem::path checkpoint(int64_t step) const;
  std::filesystem::path model() const { return RunFiles(run_).model(); }
  /// Newest first.
  std::vector<int64_t> steps() const;

  /// Removes all but the `newest` and that of `best_step`.
  void prune(int newest, int64_t best_step) const;

  /// The newest whole checkpoint, or nothing if there is none at all. Damaged ones are reported
  /// and renamed; if all are damaged, it throws AllDamaged. All ranks call it together.
  std::string find_newest_whole(Channel& channel) const;

 private:
  /// Clears up after a job that died while saving.
  void tidy() const;
  void set_aside(int64_t step) const;

  std::filesystem::path run_;
};

/// What is wrong with a checkpoint, naming the file, or nothing. The ranks share its files out.
std::string find_damage(const std::filesystem::path& checkpoint, Channel& channel);

}  // namespace modex
