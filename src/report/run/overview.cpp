#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "report/draw/bars.h"
#include "report/draw/numbers.h"
#include "report/run/sections.h"

namespace modex::reporting {

namespace {

std::string description(const RunSummary& summary) {
  const Design& design = summary.design;
  std::string text;
  if (!design.architecture.empty()) {
    text += "Architecture " + design.architecture + ", encoder " + design.encoder;
    if (design.router != "none") text += ", router " + design.router;
    text += design.out_of_domain_label ? ", with the out-of-domain label. " : ". ";
  }
  if (summary.schedule) {
    text += format_text("Timestep {} of trial {}. ", summary.schedule->timestep,
                        summary.schedule->trial);
  }
  return text + training_text(summary);
}

Html cost_text(const RunSummary::Cost& cost) {
  if (!std::isfinite(cost.training_flops)) return {};
  return paragraph(format_text(
      "Training took {} FLOPs, {} of them for the router. Without embeddings, inference holds {} "
      "parameters, and {}% of a domain's parameters are shared.",
      abbreviated(cost.training_flops), abbreviated(cost.router_flops),
      abbreviated(cost.inference_parameters), percent(cost.shared_share)));
}

}  // namespace

std::string metric_title(std::string name) {
  std::ranges::replace(name, '_', ' ');
  if (name.ends_with(" f1")) name.replace(name.size() - 2, 1, "F");
  return name;
}

std::string training_text(const RunSummary& summary) {
  return format_text("It ran {} in {} on {}, and kept the model of epoch {}.",
                     counted(summary.steps, "step"), counted(summary.epochs, "epoch"),
                     counted(summary.ranks, "rank"), summary.best_epoch);
}

Html unfinished_warning(const MetricsHistory& history) {
  const int64_t steps = history.steps.empty() ? 0 : history.steps.back().step;
  return warning("This run has not finished. It has logged " + counted(steps, "step") + ".");
}

Html overview(const RunResults& run, const MetricsHistory& history) {
  if (!run.finished) return unfinished_warning(history);
  const RunSummary& summary = run.summary;
  const std::string split = summary.test.metrics.empty() ? "dev " : "test ";
  Html tiles;
  for (const auto& [name, value] : summary.reported().metrics)
    tiles += tile(split + metric_title(name), std::isnan(value) ? "n/a" : percent(value) + "%");
  tiles += tile("parameters", abbreviated(static_cast<double>(summary.parameters)));
  tiles += tile("time of the last job", clock_time(summary.seconds));
  return paragraph(description(summary)) + markup("<div class=\"tiles\">{}</div>\n", {tiles});
}

Html update_section(const RunSummary& summary) {
  if (!summary.update) return {};
  Table table{.header = {"domain", "reason"}, .text_columns = 2};
  for (const auto& [name, reason] : summary.update->domains) table.rows.push_back({name, reason});
  const char* scope = summary.design.architecture == "dense"
                          ? "A dense model is trained again as a whole."
                          : "The shared layers and all other domains kept their weights.";
  return section(
      "What the update trained",
      paragraph("The base model is " + summary.update->base + ". " + scope) + table.html());
}

Html scores_section(const RunResults& run) {
  const auto& metrics = run.summary.reported().metrics;
  Table table{.header = {"split", "utterances"}};
  for (const Scores::Metric& one : metrics)
    table.header.emplace_back(metric_title(one.name) + " %");
  const auto add = [&](const std::string& name, const Scores& scores) {
    if (scores.metrics.empty()) return;
    Table::Row row = {name, grouped(scores.count)};
    for (const Scores::Metric& one : metrics) row.emplace_back(percent(metric(scores, one.name)));
    table.rows.push_back(row);
  };
  add("dev", run.summary.dev);
  add("test", run.summary.test);
  add(run.evaluation.split + ", given the true domain", run.evaluation.true_domain);
  const Html body = (table.rows.empty() ? Html() : table.html()) + cost_text(run.summary.cost);
  return body.empty() ? body : section("Scores and cost", body);
}

Html ranks_section(const RunEvaluation& evaluation) {
  constexpr size_t kMostExperts = 12;
  if (evaluation.ranks.empty()) return {};
  Bars chart{.title = "Tokens in the last job's steps",
             .key = {{"shared layers", kBlue}, {"experts", kOrange}}};
  Table table{.header = {"rank", "experts", "shared tokens", "expert tokens", "state"},
              .text_columns = 2};
  for (const RunEvaluation::Rank& rank : evaluation.ranks) {
    const std::string number = std::to_string(rank.rank);
    chart.bars.push_back({"rank " + number,
                          {{rank.shared_tokens, kBlue}, {rank.expert_tokens, kOrange}},
                          abbreviated(rank.shared_tokens + rank.expert_tokens)});
    table.rows.push_back({number, listing(rank.experts, kMostExperts),
                          abbreviated(rank.shared_tokens), abbreviated(rank.expert_tokens),
                          abbreviated(rank.state_bytes) + "B"});
  }
  return section("Load per rank", chart.draw().html() + table.html());
}

}  // namespace modex::reporting
