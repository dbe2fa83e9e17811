#pragma once

#include <filesystem>
#include <vector>

#include "report/records.h"

namespace modex::reporting {

/// What a MetricsLog wrote, without the experts' usage.
struct MetricsHistory {
  std::vector<StepRecord> steps;
  /// Each has dev scores.
  std::vector<EpochRecord> epochs;
};

/// Empty if there is no such file. Skips lines that are cut off or damaged.
MetricsHistory read_metrics_history(const std::filesystem::path& file);

}  // namespace modex::reporting
