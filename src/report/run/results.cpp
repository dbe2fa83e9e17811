#include "report/run/results.h"

#include "checkpoint/run_files.h"
#include "core/files.h"
#include "core/json.h"
#include "report/run/json_fields.h"

namespace modex::reporting {

namespace {

RunSummary summary_from(const Json& json) {
  RunSummary summary{
      .steps = json.at("steps"),
      .epochs = json.at("epochs"),
      .best_epoch = json.at("best_epoch"),
      .parameters = json.at("parameters"),
      .ranks = json.at("ranks"),
      .seconds = json.at("seconds"),
      .dev = scores_at(json, "dev"),
      .test = scores_at(json, "test"),
      .design = {json.value("architecture", ""), json.value("router", ""),
                 json.value("encoder", ""), json.value("out_of_domain_label", false)}};
  if (has(json, "cost")) {
    const Json& cost = json["cost"];
    summary.cost = {number_at(cost, "training_flops"), number_at(cost, "router_flops"),
                    number_at(cost, "inference_parameters"), number_at(cost, "shared_share")};
  }
  if (has(json, "update")) {
    RunSummary::Update update{.base = json["update"].at("base")};
    for (const Json& domain : list_at(json["update"], "domains"))
      update.domains.push_back({domain.at("name"), domain.at("reason")});
    summary.update = std::move(update);
  }
  if (has(json, "schedule")) {
    const Json& given = json["schedule"];
    RunSummary::Schedule schedule{.timestep = given.at("timestep"), .trial = given.at("trial")};
    for (const Json& added : list_at(given, "added_intents"))
      schedule.added_intents.push_back(
          {added.at("domain"), added.at("intent"), added.at("timestep")});
    summary.schedule = std::move(schedule);
  }
  if (json.value("task", TaskKind::kNlu) == TaskKind::kNli) summary.nli = nli_summary_from(json);
  return summary;
}

RunEvaluation::Label label_from(const Json& json) { return {json.at("domain"), json.at("intent")}; }

RunEvaluation::Answer answer_from(const Json& json) {
  RunEvaluation::Answer answer{.label = label_from(json)};
  for (const Json& slot : list_at(json, "slots"))
    answer.slots.push_back({slot.at("name"), slot.at("value")});
  return answer;
}

RunEvaluation evaluation_from(const Json& json) {
  RunEvaluation evaluation{.split = json.value("split", ""),
                           .true_domain = scores_at(json, "true_domain")};
  for (const Json& row : list_at(json, "intents")) {
    evaluation.intents.push_back(
        {label_from(row),
         {row.at("count"), row.at("exact"), row.at("intent_right"), row.at("domain_right")}});
  }
  for (const Json& row : list_at(json, "confusion")) {
    evaluation.confusion.push_back({label_from(row),
                                    {row.at("predicted_domain"), row.at("predicted_intent")},
                                    row.at("count")});
  }
  for (const Json& row : list_at(json, "errors")) {
    evaluation.errors.push_back({row.at("text"), number_at(row, "confidence"),
                                 answer_from(row.at("gold")), answer_from(row.at("predicted"))});
  }
  for (const Json& row : list_at(json, "layers")) {
    evaluation.layers.push_back(
        {row.at("layer"), number_at(row, "prototype"), number_at(row, "gmm")});
  }
  for (const Json& row : list_at(json, "ranks")) {
    evaluation.ranks.push_back({row.at("rank"), list_at(row, "experts"), row.at("shared_tokens"),
                                row.at("expert_tokens"), row.at("state_bytes")});
  }
  evaluation.nli = nli_evaluation_from(json);
  return evaluation;
}

}  // namespace

std::map<std::string, RunEvaluation::Counts> RunEvaluation::by_domain() const {
  std::map<std::string, Counts> domains;
  for (const auto& [label, counts] : intents) {
    Counts& total = domains[label.domain];
    total.rows += counts.rows;
    total.exact += counts.exact;
    total.intent_right += counts.intent_right;
    total.domain_right += counts.domain_right;
  }
  std::erase_if(domains, [](const auto& domain) { return domain.second.rows <= 0; });
  return domains;
}

TaskKind task_of_run(const fs::path& run) {
  const RunFiles files(run);
  // A damaged file need not keep the page from being written.
  for (const auto& [file, key] :
       {std::pair(files.record(), "/settings/task"), std::pair(files.summary(), "/task")}) {
    if (!fs::is_regular_file(file)) continue;
    const Json json = Json::parse(read_file(file), nullptr, /*allow_exceptions=*/false);
    if (const Json::json_pointer task(key); json.contains(task)) return json[task];
  }
  return TaskKind::kNlu;
}

RunResults read_run_results(const fs::path& run) {
  const RunFiles files(run);
  if (!files.finished()) return {};
  RunResults results{.finished = true, .summary = read_json(files.summary(), summary_from)};
  if (const fs::path file = files.evaluation(); fs::exists(file))
    results.evaluation = read_json(file, evaluation_from);
  return results;
}

double metric(const Scores& scores, std::string_view name) {
  for (const Scores::Metric& one : scores.metrics) {
    if (one.name == name) return one.value;
  }
  return kMissing;
}

}  // namespace modex::reporting
