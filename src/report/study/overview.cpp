#include <algorithm>
#include <set>

#include "core/format.h"
#include "report/draw/numbers.h"
#include "report/study/sections.h"
#include "report/study/views.h"

namespace modex::reporting {

namespace {

std::string selection_remark(const CandidateSelection& selection) {
  if (selection.compared == 0) return "selected, with no dev scores to compare";
  return selection.provisional ? "selected so far" : "selected";
}

}  // namespace

Html coverage_warnings(const StudyResults& study, const std::string& repeats) {
  Html html;
  if (study.finished < std::ssize(study.cells)) {
    html += warning(format_text(
        "This study is partial: {} of {} cells have finished. Figures cover those alone, so "
        "variants may rest on different {}.",
        study.finished, study.cells.size(), repeats));
  }
  if (study.reports_dev)
    html += warning("Runs without a test split are shown by their dev scores.");
  return html;
}

Html overview(const StudyResults& study) {
  std::set<int64_t> seeds;
  std::set<int64_t> trials;
  std::set<std::string> encoders;
  double seconds = 0;
  for (const ReportedCell* cell : study.cells) {
    seeds.insert(cell->seed);
    trials.insert(cell->trial);
    encoders.insert(cell->results.summary.design.encoder);
    seconds += cell->results.summary.seconds;
  }
  encoders.erase("");
  std::string names;
  for (const std::string& encoder : encoders) names += (names.empty() ? "" : ", ") + encoder;

  const Html html = paragraph(
      (names.empty() ? "" : "Encoder here: " + names + ". ") +
      "Figures marked as the paper's are from Kleiner, FitzGerald, Khan and Tur, “Mixture of "
      "Domain Experts for Language Understanding”, for pretrained XLM-R base on SLURP. With "
      "another "
      "encoder or corpus, compare the trends and not the levels. Data: " +
      link_to("results.csv", "results.csv") + ", " + link_to("results.json", "results.json") + ".");
  return html + coverage_warnings(study, "trials") +
         markup("<div class=\"tiles\">{}{}{}{}{}</div>\n",
                {tile("cells finished", format_text("{} / {}", study.finished, study.cells.size())),
                 tile("variants", std::to_string(study.variants.size())),
                 tile("trials", std::to_string(trials.size())),
                 tile("seeds", std::to_string(seeds.size())),
                 tile("time, summed over cells", clock_time(seconds))});
}

Html selection_section(const StudyResults& study) {
  Table table{.header = {"variant", "candidate", "", "mean dev score %", "cells compared",
                         "cells finished"},
              .text_columns = 3};
  bool provisional = false;
  for (const VariantResults& variant : study.variants) {
    const CandidateSelection& selection = variant.selection;
    if (selection.candidates.size() < 2) continue;
    provisional |= selection.provisional;
    for (const auto& candidate : selection.candidates) {
      const bool selected = &candidate == &selection.selected();
      table.rows.push_back({variant.name, candidate.name,
                            selected ? markup("<b>{}</b>", {selection_remark(selection)}) : Html(),
                            percent(candidate.mean_dev), grouped(selection.compared),
                            format_text("{} of {}", candidate.finished, candidate.cells.size())});
    }
  }
  if (table.rows.empty()) return {};
  Html body = paragraph("Each variant is reported by the candidate with the best mean dev score.");
  if (provisional) {
    body += warning(
        "Candidates are compared only on the cells that all of them have finished, so the choice "
        "may still change.");
  }
  return section("Selection", body + table.html());
}

Html cells_section(const StudyResults& study) {
  Table table{.header = {"run", "variant", "seed", "trial", "timestep", "dev exact match %",
                         "test exact match %", "time"},
              .text_columns = 2};
  for (const ReportedCell* cell : study.cells) {
    const RunSummary& summary = cell->results.summary;
    table.rows.push_back(
        {run_link(*cell),
         cell->variant + (cell->candidate.empty() ? Html() : second_line(cell->candidate)),
         std::to_string(cell->seed), std::to_string(cell->trial), timestep_title(cell->timestep),
         percent(metric(summary.dev, "exact_match")),
         study.is_selected(*cell) ? percent(metric(summary.test, "exact_match"))
                                  : muted("not selected"),
         cell->results.finished ? clock_time(summary.seconds) : muted("unfinished")});
  }
  return section("Runs", folded(counted(std::ssize(study.cells), "run"), table.html()));
}

}  // namespace modex::reporting
