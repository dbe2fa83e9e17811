#include "run/reports.h"

#include <algorithm>

#include "checkpoint/run_files.h"
#include "core/error.h"
#include "core/files.h"
#include "report/task_report.h"
#include "run/tasks.h"

namespace modex {

namespace {

void write_page(const fs::path& folder, const std::string& kind, const reporting::Html& body) {
  write_file(RunFiles(folder).report(),
             reporting::page(kind, fs::canonical(folder).filename(), body));
}

}  // namespace

void write_run_report(const fs::path& run) {
  if (!fs::is_directory(run)) throw InputError("{} is not a folder", run.string());
  const TaskReport& report = *task_spec(reporting::task_of_run(run)).report;
  write_page(run, "modex run",
             report.run_body(reporting::read_run_results(run),
                             reporting::read_metrics_history(RunFiles(run).metrics())));
}

void write_study_report(const fs::path& study) {
  const auto has_moved_on = [&](const reporting::ReportedCell& cell) {
    const RunFiles run(study / cell.run);
    return (!cell.results.finished && run.finished()) ||
           (!cell.has_page && fs::exists(run.report()));
  };
  // A slow writer may replace newer files, so each looks again after it has written.
  std::vector<reporting::ReportedCell> cells;
  do {
    cells = reporting::read_reported_cells(study);
    const TaskReport& report = *task_spec(cells.empty() ? TaskKind{} : cells.front().task).report;
    write_page(study, "modex study", report.write_study(study, reporting::aggregate_study(cells)));
  } while (std::ranges::any_of(cells, has_moved_on));
}

fs::path write_report(const fs::path& folder) {
  const auto has = [](const fs::path& file) {
    std::error_code unreadable;
    return fs::exists(file, unreadable);
  };
  const RunFiles run(folder);
  if (has(folder / "study.json")) {
    write_study_report(folder);
  } else if (has(run.record()) || has(run.metrics()) || has(run.summary())) {
    write_run_report(folder);
  } else {
    throw InputError("{} is neither a run's folder nor a study's", folder.string());
  }
  return run.report();
}

}  // namespace modex
