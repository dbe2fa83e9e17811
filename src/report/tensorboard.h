#pragma once

#include <filesystem>
#include <fstream>
#include <string>

#include "train/reporter.h"

namespace modex {

/// Keeps one TensorBoard event file in `folder`. It is only a view of `metrics_file`, so a failure
/// to write it gives a warning and does not stop the run.
class TensorBoardLog final : public Reporter {
 public:
  TensorBoardLog(std::filesystem::path folder, std::filesystem::path metrics_file);
  /// Writes the file anew from the metrics so far, so that no step appears twice after a resume.
  void on_start(int64_t steps, int64_t epochs) override;
  void on_step(const StepRecord& record) override;
  void on_epoch(const EpochRecord& record) override;

 private:
  void append(const std::string& records);

  std::filesystem::path folder_;
  std::filesystem::path metrics_file_;
  std::ofstream file_;
  bool failed_ = false;
};

}  // namespace modex
