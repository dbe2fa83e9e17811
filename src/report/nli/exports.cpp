#include "report/nli/exports.h"

#include "core/json.h"
#include "report/study/csv_fields.h"
#include "report/study/exports.h"

namespace modex::reporting {

namespace {

using namespace csv;

void add_nli_scores(std::vector<Field>& fields, const std::string& split, const Scores& scores) {
  fields.push_back({split + "_count", scores.metrics.empty() ? "" : std::to_string(scores.count)});
  for (const char* name : {"accuracy", "dispatch_entropy", "paths", "majority_rate"})
    fields.push_back({split + "_" + name, number(metric(scores, name))});
}

std::vector<Field> nli_fields_of(const ReportedCell& cell, bool selected) {
  const RunSummary& summary = cell.results.summary;
  const NliSummary& model = summary.nli;
  std::vector<Field> fields = {{"row", text(row_name(cell))},
                               {"variant", text(cell.data_variant)},
                               {"candidate", text(cell.candidate)},
                               {"seed", std::to_string(cell.seed)},
                               {"run", text(cell.run)},
                               {"finished", flag(cell.results.finished)},
                               {"selected", flag(selected)}};
  std::vector<Field> results = {
      {"derived", flag(model.derived)},       {"encoder", text(model.encoder)},
      {"routed", flag(model.routed)},         {"policy", text(model.policy)},
      {"dispatcher", text(model.dispatcher)}, {"learner", text(model.learner)},
      {"reward", text(model.reward)},         {"collaboration", number(model.collaboration)},
      {"collapsed", flag(model.collapsed)}};
  add_nli_scores(results, "train", model.train);
  add_nli_scores(results, "dev", summary.dev);
  // Test scores of the other candidates would invite choosing on them.
  add_nli_scores(results, "test", selected ? summary.test : Scores());
  results.insert(results.end(), {{"parameters", std::to_string(summary.parameters)},
                                 {"steps", std::to_string(summary.steps)},
                                 {"epochs", std::to_string(summary.epochs)},
                                 {"best_epoch", std::to_string(summary.best_epoch)},
                                 {"seconds", number(summary.seconds)}});
  for (const auto& [column, value] : results)
    fields.push_back({column, cell.results.finished ? value : ""});
  return fields;
}

Json json_of(const NliTable::Entry& entry) {
  const int64_t seeds = entry.accuracy.count();
  const Json interval = seeds == 0 ? Json() : Json(seeds == 1 ? "wilson" : "student");
  return {{"row", entry.row},
          {"variant", entry.variant},
          {"candidate", entry.selection.selected().name},
          {"seeds", entry.runs.size()},
          {"planned_seeds", entry.planned_runs()},
          {"accuracy", entry.accuracy.value()},
          {"low", entry.low},
          {"high", entry.high},
          {"interval", interval},
          {"dev_accuracy", entry.dev_accuracy.value()},
          {"train_accuracy", entry.train_accuracy.value()},
          {"entropy", entry.entropy.value()},
          {"paths", entry.paths.value()},
          {"majority_rate", entry.majority_rate.value()},
          {"collapsed", entry.collapsed},
          {"paper", {{"accuracy", entry.paper.accuracy}, {"entropy", entry.paper.entropy}}},
          {"selection", selection_to_json(entry.selection)}};
}

}  // namespace

void write_nli_csv(const std::filesystem::path& file, const StudyResults& study) {
  write_cells(file, study, nli_fields_of);
}

void write_nli_json(const std::filesystem::path& file, const StudyResults& study,
                    const NliTable& table) {
  Json columns = Json::array();
  for (const auto& [variant, majority_rate, derived] : table.columns)
    columns.push_back(
        {{"variant", variant}, {"majority_rate", majority_rate.value()}, {"derived", derived}});
  Json entries = Json::array();
  for (const NliTable::Entry& entry : table.entries) entries.push_back(json_of(entry));
  write_json(file, {{"format", "modex-results"},
                    {"version", 1},
                    {"task", "nli"},
                    {"cells", study.cells.size()},
                    {"finished", study.finished},
                    {"split", study.reports_dev ? "dev" : "test"},
                    {"rows", table.rows},
                    {"columns", columns},
                    {"table", entries}});
}

}  // namespace modex::reporting
