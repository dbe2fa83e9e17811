#include "report/nli/run_results.h"

#include "core/format.h"
#include "report/run/json_fields.h"

namespace modex::reporting {

namespace {

NliEvaluation::Cluster cluster_from(const Json& json) {
  NliEvaluation::Cluster cluster{
      .pairs = {format_text("cluster {}", json.at("cluster").get<int64_t>()), json.at("count"),
                json.at("right")}};
  for (const auto& [name, count] : list_at(json, "signatures").items())
    cluster.signatures[name] = count;
  return cluster;
}

}  // namespace

NliSummary nli_summary_from(const Json& json) {
  return {.variant = json.value("variant", ""),
          .derived = json.value("derived", false),
          .encoder = json.value("encoder", ""),
          .routed = json.value("routed", false),
          .policy = json.value("policy", ""),
          .dispatcher = json.value("dispatcher", ""),
          .learner = json.value("learner", ""),
          .reward = json.value("reward", ""),
          .collaboration = number_at(json, "collaboration"),
          .collapsed = json.value("collapsed", false),
          .train = scores_at(json, "train")};
}

NliEvaluation nli_evaluation_from(const Json& json) {
  NliEvaluation evaluation{.labels = list_at(json, "labels")};
  for (size_t gold = 0; gold < evaluation.labels.size(); ++gold) {
    std::vector<int64_t>& row = evaluation.label_confusion.emplace_back();
    for (size_t predicted = 0; predicted < evaluation.labels.size(); ++predicted)
      row.push_back(json.at("label_confusion").at(gold).at(predicted));
  }
  for (const Json& row : list_at(json, "clusters"))
    evaluation.clusters.push_back(cluster_from(row));
  for (const Json& row : list_at(json, "signatures"))
    evaluation.signatures.push_back({row.at("signature"), row.at("count"), row.at("right")});
  for (const Json& row : list_at(json, "paths"))
    evaluation.paths.push_back({row.at("path"), row.at("count")});
  return evaluation;
}

}  // namespace modex::reporting
