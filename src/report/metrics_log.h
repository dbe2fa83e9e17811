#pragma once

#include <filesystem>
#include <fstream>
#include <string>

#include "train/reporter.h"

namespace modex {

/// Writes metrics.jsonl: a line per step and per evaluation, readable while the run goes on.
class MetricsLog final : public Reporter {
 public:
  explicit MetricsLog(std::filesystem::path path);
  /// Drops the lines of the steps and evaluations that will be done again.
  void on_start(int64_t steps, int64_t epochs) override;
  void on_step(const StepRecord& record) override;
  void on_epoch(const EpochRecord& record) override;
  void on_save() override;

 private:
  void append(const std::string& line);

  std::filesystem::path path_;
  std::ofstream file_;
};

}  // namespace modex
