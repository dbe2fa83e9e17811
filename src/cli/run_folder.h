#pragma once

#include <filesystem>
#include <string>

#include "train/config.h"

namespace modex {

/// A training run's folder, as rank 0 sees it. It keeps a run from being overwritten.
class RunFolder {
 public:
  /// Throws an InputError if the folder holds a run of another config, or anything but a run.
  RunFolder(std::filesystem::path path, RunConfig config);
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;
  ~RunFolder();

  /// Locks the folder for this job, and refuses data other than the run's own. Returns false if the
  /// run has finished already, in which case nothing is changed.
  bool claim(const std::string& data_fingerprint);

  static std::filesystem::path model_in(const std::filesystem::path& run) { return run / "model"; }
  std::filesystem::path metrics_file() const { return path_ / "metrics.jsonl"; }
  std::filesystem::path summary_file() const { return path_ / "summary.json"; }

 private:
  std::filesystem::path config_file() const { return path_ / "config.yaml"; }
  std::filesystem::path marker_file() const { return path_ / "run.json"; }
  void check_config() const;
  void lock();
  void set_earlier_attempt_aside() const;

  std::filesystem::path path_;
  RunConfig config_;
  int lock_ = -1;
};

}  // namespace modex
