#include "report/nli/study_page.h"

#include <set>

#include "core/format.h"
#include "report/draw/numbers.h"
#include "report/nli/breakdown.h"
#include "report/nli/study_curves.h"
#include "report/nli/table_view.h"
#include "report/study/sections.h"
#include "report/study/views.h"

namespace modex::reporting {

namespace {

Html nli_overview(const StudyResults& study, const NliTable& table) {
  std::set<int64_t> seeds;
  double seconds = 0;
  for (const ReportedCell* cell : study.cells) {
    seeds.insert(cell->seed);
    seconds += cell->results.summary.seconds;
  }
  return paragraph("Inference on sentence pairs. Data: " + link_to("results.csv", "results.csv") +
                   ", " + link_to("results.json", "results.json") + ".") +
         coverage_warnings(study, "seeds") +
         markup("<div class=\"tiles\">{}{}{}{}{}</div>\n",
                {tile("cells finished", format_text("{} / {}", study.finished, study.cells.size())),
                 tile("models", std::to_string(table.rows.size())),
                 tile("variants of the data", std::to_string(table.columns.size())),
                 tile("seeds", std::to_string(seeds.size())),
                 tile("time, summed over cells", clock_time(seconds))});
}

Html dispatch_section(const NliTable& table) {
  Html body;
  for (const NliTable::Entry& entry : table.entries) {
    if (!entry.model.dispatched()) continue;
    const ReportedCell& first = *entry.runs.front();
    const Html chart = clusters_chart(first.results.evaluation.nli);
    if (!chart.empty())
      body += folded(format_text("{} on {}, seed {}", entry.row, entry.variant, first.seed), chart);
  }
  if (body.empty()) return {};
  return section("Clusters against signatures",
                 paragraph("Each is of the selected candidate's first finished seed.") + body);
}

Table::Row run_labels(const ReportedCell& cell) {
  return {run_link(cell),
          row_name(cell) + (cell.candidate.empty() ? Html() : second_line(cell.candidate)),
          cell.data_variant, std::to_string(cell.seed)};
}

Html collapse_section(const StudyResults& study) {
  Table table{.header = {"run", "model", "variant", "seed", "selected"}, .text_columns = 3};
  int64_t routed = 0;
  for (const ReportedCell* cell : study.cells) {
    const NliSummary& model = cell->results.summary.nli;
    routed += model.routed ? 1 : 0;
    if (model.collapsed)
      table.rows.emplace_back(run_labels(*cell))
          .emplace_back(study.is_selected(*cell) ? "yes" : "no");
  }
  if (routed == 0) return {};
  const Html count = paragraph(format_text("{} of {} sent nearly all pairs down one path.",
                                           table.rows.size(), counted(routed, "routed run")));
  return section("Collapsed runs",
                 count + (table.rows.empty() ? Html() : folded("Which they are", table.html())));
}

Html runs_section(const StudyResults& study) {
  Table table{
      .header = {"run", "model", "variant", "seed", "dev accuracy %", "test accuracy %", "time"},
      .text_columns = 3};
  for (const ReportedCell* cell : study.cells) {
    const RunSummary& summary = cell->results.summary;
    Table::Row& row = table.rows.emplace_back(run_labels(*cell));
    row.emplace_back(percent(metric(summary.dev, "accuracy")));
    row.push_back(study.is_selected(*cell) ? percent(metric(summary.test, "accuracy"))
                                           : muted("not selected"));
    row.push_back(cell->results.finished ? clock_time(summary.seconds) : muted("unfinished"));
  }
  return section("Runs", folded(counted(std::ssize(study.cells), "run"), table.html()));
}

}  // namespace

Html nli_study_body(const std::filesystem::path& folder, const StudyResults& study,
                    const NliTable& table) {
  return nli_overview(study, table) + table_section(table, study.reports_dev ? "dev" : "test") +
         dev_curves_section(folder, table) + dispatch_section(table) + collapse_section(study) +
         selection_section(study) + runs_section(study);
}

}  // namespace modex::reporting
