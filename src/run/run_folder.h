#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "checkpoint/run_files.h"
#include "config/run.h"
#include "core/io/file_lock.h"
#include "data/split.h"

namespace modex {

/// What a run knows its data by.
struct DataIdentity {
  std::string fingerprint;
  /// Enough to say what has changed.
  std::map<std::string, std::string> facts;
};

std::map<std::string, std::string> split_facts(const PerSplit<int64_t>& rows);

/// That of the run in a folder, or `auto` if there is none.
Precision recorded_precision(const std::filesystem::path& run);

/// A training run's folder, as rank 0 sees it. It keeps a run from being overwritten.
class RunFolder {
 public:
  /// Locks the folder if it holds a run. Throws an InputError if that is of another config or in
  /// use, or if the folder holds anything but a run.
  RunFolder(std::filesystem::path path, RunConfig config);

  /// Throws an InputError, naming the difference, if the run is on other data.
  void check_data(const DataIdentity& data) const;
  bool has_run() const { return has_run_; }
  bool finished() const { return has_run_ && files_.finished(); }

  /// Replaces each `auto` by what the run recorded, or else by what suits so many training rows.
  const TrainConfig& settle_schedule(int64_t rows);

  /// Creates and locks the folder of a new run. Nothing is written before.
  void reserve();
  /// Makes the reserved folder ready for this job's steps.
  void claim(const DataIdentity& data, Precision precision, bool resuming);

  const RunFiles& files() const { return files_; }

 private:
  void check_config() const;
  void check_unused() const;
  void lock();
  void set_earlier_attempt_aside() const;

  RunFiles files_;
  RunConfig config_;
  bool has_run_ = false;
  std::optional<FileLock> lock_;
};

}  // namespace modex
