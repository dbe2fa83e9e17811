#include "report/nli/run_page.h"

#include <cmath>
#include <numbers>

#include "core/format.h"
#include "report/draw/numbers.h"
#include "report/nli/breakdown.h"
#include "report/run/curves.h"
#include "report/run/sections.h"

namespace modex::reporting {

namespace {

std::string description(const NliSummary& model) {
  std::string text = format_text("Encoder {} on the {} variant", model.encoder, model.variant);
  if (!model.routed) return text + ", without routing. ";
  text += ", policy " + model.policy;
  if (model.dispatched()) text += ", dispatcher " + model.dispatcher;
  if (model.learner == "all_paths") return text + ", learner all_paths. ";
  return text + format_text(", learner {}, reward {}, collaboration {}. ", model.learner,
                            model.reward, model.collaboration);
}

Html nli_overview(const RunSummary& summary) {
  const NliSummary& model = summary.nli;
  Html html = paragraph(description(model) + training_text(summary));
  if (model.derived)
    html +=
        warning("modex derived these splits, so the scores are not on the released SCI corpus.");
  if (model.collapsed)
    html += warning("Routing has collapsed: nearly all pairs take the same path.");

  const Scores& scores = summary.reported();
  Html tiles;
  if (!scores.metrics.empty()) {
    tiles += tile(summary.test.metrics.empty() ? "dev accuracy" : "test accuracy",
                  percent(metric(scores, "accuracy")) + "%");
    tiles += tile("majority class", percent(metric(scores, "majority_rate")) + "%");
    if (model.dispatched())
      tiles += tile("dispatch entropy, nats", fixed(metric(scores, "dispatch_entropy"), 2));
    if (model.routed) tiles += tile("paths", fixed(metric(scores, "paths"), 0));
  }
  tiles += tile("parameters", abbreviated(static_cast<double>(summary.parameters)));
  tiles += tile("time of the last job", clock_time(summary.seconds));
  return html + markup("<div class=\"tiles\">{}</div>\n", {tiles});
}

Html nli_scores_section(const RunSummary& summary) {
  Table table{.header = {"split", "pairs", "accuracy %", "majority class %", "entropy H, nats",
                         "H, bits", "exp(H)", "paths"}};
  const auto add = [&](const char* split, const Scores& scores) {
    if (scores.metrics.empty()) return;
    const double nats = metric(scores, "dispatch_entropy");
    table.rows.push_back({split, grouped(scores.count), percent(metric(scores, "accuracy")),
                          percent(metric(scores, "majority_rate")), fixed(nats, 2),
                          fixed(nats / std::numbers::ln2, 2), fixed(std::exp(nats), 2),
                          fixed(metric(scores, "paths"), 0)});
  };
  add("train", summary.nli.train);
  add("dev", summary.dev);
  add("test", summary.test);
  if (table.rows.empty()) return {};
  std::string text =
      "All are the kept model's, without exploration. H is the entropy of the clusters' shares of "
      "a split, and exp(H) is how many equal clusters would give it.";
  const double gap = metric(summary.nli.train, "accuracy") - metric(summary.dev, "accuracy");
  if (std::isfinite(gap)) text += " The train-dev gap is " + points(gap) + " points.";
  return section("Scores", table.html() + paragraph(text));
}

Plot measure_plot(const MetricsHistory& history, const std::string& name,
                  const std::string& title) {
  std::vector<Plot::Point> values;
  for (const auto& [step, measures] : history.measures) {
    for (const Scores::Metric& one : measures) {
      if (one.name == name) values.push_back({static_cast<double>(step), one.value});
    }
  }
  return step_plot(title, values);
}

Plot dev_plot(const MetricsHistory& history, const std::string& name, double scale,
              const std::string& title) {
  std::vector<Plot::Point> values;
  for (const EpochRecord& epoch : history.epochs) {
    if (epoch.dev)
      values.push_back({static_cast<double>(epoch.epoch), scale * metric(*epoch.dev, name)});
  }
  return {.title = title,
          .x_title = "epoch",
          .width = kHalfWidth,
          .height = 230,
          .decimals = 2,
          .series = {{.points = thinned(values)}}};
}

Html nli_curves_section(const MetricsHistory& history) {
  Plot paths = dev_plot(history, "paths", 1, "Paths on dev");
  paths.decimals = 0;
  paths.reach = {0, 0};
  std::vector<Plot> plots = {
      loss_plot(history.steps),
      dev_plot(history, "accuracy", 100, "Dev accuracy, %"),
      measure_plot(history, "reward", "Reward"),
      dev_plot(history, "dispatch_entropy", 1, "Dispatch entropy on dev, nats"),
      measure_plot(history, "reconstruction_loss", "Reconstruction loss"),
      paths};
  std::erase_if(plots, [](const Plot& plot) { return !plot.has_points(); });
  return plots.empty() ? Html() : section("Learning curves", two_abreast(plots));
}

}  // namespace

Html nli_run_body(const RunResults& run, const MetricsHistory& history) {
  if (!run.finished) return unfinished_warning(history) + nli_curves_section(history);
  const NliSummary& model = run.summary.nli;
  const NliEvaluation& evaluation = run.evaluation.nli;
  return nli_overview(run.summary) + nli_scores_section(run.summary) + nli_curves_section(history) +
         (model.dispatched() ? clusters_section(evaluation) : Html()) +
         signatures_section(evaluation) + (model.routed ? paths_section(evaluation) : Html()) +
         labels_section(evaluation);
}

}  // namespace modex::reporting
