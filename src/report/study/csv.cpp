#include <array>
#include <cmath>
#include <format>

#include "core/files.h"
#include "report/study/exports.h"

namespace modex::reporting {

namespace {

constexpr std::array kMetrics = {"exact_match", "intent_accuracy", "slot_f1", "domain_accuracy"};

struct Field {
  std::string column;
  std::string value;
};

std::string text(std::string_view value) {
  // Some spreadsheets skip white space before they look for a formula.
  const bool risky = value.find_first_of("=+-@ \t\r\n") == 0;
  std::string quoted = risky ? "\"'" : "\"";
  for (const char c : value) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string number(double value) { return std::isfinite(value) ? std::format("{}", value) : ""; }

std::string flag(bool value) { return value ? "true" : "false"; }

void add_scores(std::vector<Field>& fields, const std::string& split, const Scores& scores) {
  fields.push_back({split + "_count", scores.metrics.empty() ? "" : std::to_string(scores.count)});
  for (const char* name : kMetrics)
    fields.push_back({split + "_" + name, number(metric(scores, name))});
}

std::vector<Field> fields_of(const ReportedCell& cell, bool selected) {
  const RunSummary& summary = cell.results.summary;
  const auto if_finished = [&](const std::string& value) {
    return cell.results.finished ? value : "";
  };
  std::vector<Field> fields = {
      {"variant", text(cell.variant)},
      {"candidate", text(cell.candidate)},
      {"seed", std::to_string(cell.seed)},
      {"trial", std::to_string(cell.trial)},
      {"timestep", cell.timestep ? std::to_string(*cell.timestep) : ""},
      {"run", text(cell.run)},
      {"finished", flag(cell.results.finished)},
      {"selected", flag(selected)},
      {"architecture", if_finished(text(summary.design.architecture))},
      {"router", if_finished(text(summary.design.router))},
      {"encoder", if_finished(text(summary.design.encoder))},
      {"out_of_domain_label", if_finished(flag(summary.design.out_of_domain_label))}};
  add_scores(fields, "dev", summary.dev);
  // Test scores of the other candidates would invite choosing on them.
  add_scores(fields, "test", selected ? summary.test : Scores());
  const double true_domain = metric(cell.results.evaluation.true_domain, "exact_match");
  fields.insert(fields.end(), {{"true_domain_exact_match", selected ? number(true_domain) : ""},
                               {"training_flops", number(summary.cost.training_flops)},
                               {"router_flops", number(summary.cost.router_flops)},
                               {"inference_parameters", number(summary.cost.inference_parameters)},
                               {"shared_share", number(summary.cost.shared_share)},
                               {"steps", if_finished(std::to_string(summary.steps))},
                               {"epochs", if_finished(std::to_string(summary.epochs))},
                               {"best_epoch", if_finished(std::to_string(summary.best_epoch))},
                               {"seconds", if_finished(number(summary.seconds))}});
  return fields;
}

std::string line_of(const std::vector<Field>& fields, std::string Field::* part) {
  std::string line;
  for (const Field& field : fields) line += field.*part + ',';
  line.back() = '\n';
  return line;
}

}  // namespace

void write_results_csv(const fs::path& file, const StudyResults& study) {
  std::string csv = line_of(fields_of({}, false), &Field::column);
  for (const ReportedCell* cell : study.cells)
    csv += line_of(fields_of(*cell, study.is_selected(*cell)), &Field::value);
  write_file(file, csv);
}

}  // namespace modex::reporting
