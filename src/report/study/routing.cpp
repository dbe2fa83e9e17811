#include <cmath>

#include "report/draw/numbers.h"
#include "report/study/sections.h"
#include "report/study/views.h"

namespace modex::reporting {

namespace {

Html label_comparison(const StudyResults& study, const LabelComparison& comparison) {
  Plot plot = timestep_plot(study, "Exact match, %, on the cells that both have finished");
  plot.height = 240;
  Table table{.header = {""}};
  for (const std::string& timestep : plot.categories) table.header.emplace_back(timestep);

  const auto add = [&](size_t variant, const char* role, const std::vector<PooledShare>& shares) {
    Plot::Series series{.name = role + study.variants[variant].name, .style = variant};
    Table::Row row = {series.name};
    for (const PooledShare& share : shares) {
      Plot::Point point = point_of_share(share);
      point.x = static_cast<double>(series.points.size());
      series.points.push_back(point);
      row.push_back(share_cell(share));
    }
    plot.series.push_back(series);
    add_paper(plot, study, variant, &PaperFigures::label_trial);
    table.rows.push_back(row);
  };
  add(comparison.with, "with the label: ", comparison.exact_with);
  add(comparison.without, "without: ", comparison.exact_without);
  if (!plot.has_points()) return {};

  Table::Row gains = {"gain, in points"};
  for (size_t step = 0; step < study.timesteps.size(); ++step) {
    const auto in_paper = [&](size_t variant) {
      return paper_figures(study.variants[variant].design, study.timesteps[step]).label_trial;
    };
    const double ours =
        comparison.exact_with[step].value() - comparison.exact_without[step].value();
    const double paper = in_paper(comparison.with) - in_paper(comparison.without);
    gains.push_back(markup("<b>{}</b>", {points(ours)}) +
                    (std::isfinite(paper) ? second_line("paper " + points(paper)) : Html()));
  }
  table.rows.push_back(gains);
  return plot.draw().html() + table.html();
}

Plot layers_plot(const StudyResults& study, const std::string& title,
                 Mean VariantResults::Layer::* router) {
  Plot plot{.title = title,
            .x_title = "layer (0 is the embeddings)",
            .width = kHalfWidth,
            .height = 240,
            .levels = {{"the paper's prototypes (XLM-R)", 100 * kPaperPrototypeAccuracy}}};
  for (size_t variant = 0; variant < study.variants.size(); ++variant) {
    Plot::Series series{.name = study.variants[variant].name, .style = variant};
    for (const auto& [layer, accuracy] : study.variants[variant].layers)
      series.points.push_back({static_cast<double>(layer), 100 * (accuracy.*router).value()});
    plot.series.push_back(series);
  }
  return plot;
}

Html layers_table(const StudyResults& study) {
  Table table{.header = {"variant", "layer", "prototypes %", "Gaussian mixtures %"}};
  for (const VariantResults& variant : study.variants) {
    for (const auto& [layer, accuracy] : variant.layers) {
      table.rows.push_back({variant.name, std::to_string(layer),
                            percent(accuracy.prototype.value()), percent(accuracy.gmm.value())});
    }
  }
  return table.html();
}

Html true_domain_cell(const VariantResults& /*variant*/, const TimestepResults& step) {
  if (step.true_domain.rows == 0) return {};
  return markup("<b>{}</b> {}",
                {percent(step.true_domain.value()),
                 muted(points(step.true_domain.value() - step.exact_match.value()))});
}

}  // namespace

Html label_section(const StudyResults& study) {
  Html body;
  for (const LabelComparison& comparison : study.label_comparisons)
    body += label_comparison(study, comparison);
  if (body.empty()) {
    body = paragraph(
        "This needs finished cells of two hybrid variants with the same router, one of them with "
        "model.ood_ratio=0.");
  }
  return section("5. The out-of-domain label",
                 body + paper_note("In a single trial, the label adds 0.7 to 1.5 points to Hybrid "
                                   "with the classifier."));
}

Html layers_section(const StudyResults& study) {
  Plot prototypes =
      layers_plot(study, "Domain accuracy of prototypes, %", &VariantResults::Layer::prototype);
  Plot mixtures =
      layers_plot(study, "Domain accuracy of Gaussian mixtures, %", &VariantResults::Layer::gmm);
  prototypes.reach = mixtures.y_extent();
  mixtures.reach = prototypes.y_extent();
  Html body = paragraph("This needs a finished cell with report.layers=true.");
  if (prototypes.has_points() || mixtures.has_points()) {
    body = paragraph("Routing on the mean state after each shared layer, averaged over runs.") +
           side_by_side(prototypes.draw().html(), mixtures.draw().html()) +
           folded("Every layer", layers_table(study));
  }
  return section("6. Routing from each layer",
                 body + paper_note("On Dense, in one trial at t=0, prototypes are about 85% right "
                                   "from layer 6 of 12 on."));
}

Html true_domain_section(const StudyResults& study) {
  Plot plot = timestep_plot(study, "Exact match given the true domain, %, with 95% intervals");
  add_variants(plot, study, [](const auto& step) { return point_of_share(step.true_domain); });
  if (!plot.has_points()) return {};
  return section("What routing costs",
                 paragraph("The scores of a perfect router. Beside each in the table is its lead "
                           "over the real one, in points.") +
                     plot.draw().html() + timestep_table(study, true_domain_cell));
}

}  // namespace modex::reporting
