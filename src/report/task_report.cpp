#include "report/task_report.h"

#include "core/files.h"
#include "report/nli/exports.h"
#include "report/nli/run_page.h"
#include "report/nli/study_page.h"
#include "report/run/sections.h"
#include "report/study/exports.h"
#include "report/study/sections.h"

namespace modex {

namespace {

using namespace reporting;

Html nlu_run_body(const RunResults& results, const MetricsHistory& history) {
  const RunEvaluation& evaluation = results.evaluation;
  return overview(results, history) + update_section(results.summary) + scores_section(results) +
         curves_section(history) + domains_section(evaluation) + confusion_section(evaluation) +
         errors_section(evaluation) + ranks_section(evaluation);
}

Html write_nli_study(const fs::path& folder, const StudyResults& study) {
  const NliTable table = tabulate(study);
  write_nli_csv(folder / "results.csv", study);
  write_nli_json(folder / "results.json", study, table);
  return nli_study_body(folder, study, table);
}

Html write_nlu_study(const fs::path& folder, const StudyResults& study) {
  write_results_csv(folder / "results.csv", study);
  write_results_json(folder / "results.json", study);
  write_file(folder / "exact_match.svg", exact_match_plot(study).draw().file());
  return overview(study) + exact_match_section(study) + untouched_section(study) +
         cost_section(study) + sharing_section(study) + label_section(study) +
         layers_section(study) + added_intents_section(study) + true_domain_section(study) +
         selection_section(study) + cells_section(study);
}

}  // namespace

const TaskReport& nlu_report() {
  static constexpr TaskReport kReport{"utterances", "utt/s", nlu_run_body, write_nlu_study};
  return kReport;
}

const TaskReport& nli_report() {
  static constexpr TaskReport kReport{"pairs", "pairs/s", nli_run_body, write_nli_study};
  return kReport;
}

}  // namespace modex
