#pragma once

#include <filesystem>
#include <map>
#include <vector>

#include "train/reporter.h"

namespace modex::reporting {

/// What a MetricsLog wrote, without the experts' usage.
struct MetricsHistory {
  /// Without their measures, which a record does not own.
  std::vector<StepRecord> steps;
  /// By step.
  std::map<int64_t, std::vector<Scores::Metric>> measures;
  /// Each has dev scores.
  std::vector<EpochRecord> epochs;
};

/// Empty if there is no such file. Skips lines that are cut off or damaged.
MetricsHistory read_metrics_history(const std::filesystem::path& file);
/// The epochs alone. It does not parse the steps, which are nearly all of the file.
std::vector<EpochRecord> read_dev_history(const std::filesystem::path& file);

}  // namespace modex::reporting
