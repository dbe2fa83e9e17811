#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "report/draw/html.h"
#include "report/metrics_history.h"
#include "report/run/results.h"
#include "report/study/results.h"

namespace modex {

/// How one task's results are shown.
struct TaskReport {
  /// What its rows are called, and their rate.
  std::string_view rows;
  std::string_view rate_unit;
  reporting::Html (*run_body)(const reporting::RunResults&, const reporting::MetricsHistory&);
  /// Writes a study's tables and charts into its folder, and returns the body of its page.
  reporting::Html (*write_study)(const std::filesystem::path&, const reporting::StudyResults&);
};

const TaskReport& nlu_report();
const TaskReport& nli_report();

}  // namespace modex
