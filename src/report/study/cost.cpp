#include <cmath>

#include "report/draw/bars.h"
#include "report/draw/numbers.h"
#include "report/study/sections.h"
#include "report/study/views.h"

namespace modex::reporting {

namespace {

struct Figure {
  double ours = kMissing;
  double paper = kMissing;
};

/// A bar per variant, at the last timestep that has the figure, when the most domains are there.
Bars latest_bars(Bars chart, const StudyResults& study, const std::string& unit,
                 const std::function<Figure(const TimestepResults&, const PaperFigures&)>& of) {
  for (size_t index = 0; index < study.variants.size(); ++index) {
    const VariantResults& variant = study.variants[index];
    for (size_t place = variant.timesteps.size(); place-- > 0;) {
      const TimestepResults& step = variant.timesteps[place];
      const auto [ours, paper] = of(step, paper_figures(variant.design, step.timestep));
      if (!std::isfinite(ours)) continue;
      std::string text = fixed(ours, 1) + unit;
      if (place + 1 < variant.timesteps.size()) text += " at " + timestep_title(step.timestep);
      if (std::isfinite(paper)) text += " (paper " + fixed(paper, 0) + unit + ")";
      chart.bars.push_back({variant.name, {{ours, index}}, text, paper});
      break;
    }
  }
  return chart;
}

Html cost_cell(const VariantResults& /*variant*/, const TimestepResults& step) {
  if (step.training_flops.count() == 0) return {};
  const auto line = [](double ratio, double amount, const char* unit) {
    return markup("<b>{}</b> {}", {std::isfinite(ratio) ? fixed(ratio, 2) + "×" : "",
                                   muted(abbreviated(amount) + unit)});
  };
  return markup("{}<br>{}",
                {line(step.flops_ratio, step.training_flops.value(), " FLOPs"),
                 line(step.memory_ratio, step.inference_parameters.value(), " params")});
}

}  // namespace

Html cost_section(const StudyResults& study) {
  Plot flops = timestep_plot(study, "Training FLOPs, as a ratio to Dense");
  flops.height = 240;
  flops.reach = {0, 1};
  flops.decimals = 2;
  add_variants(flops, study, [](const auto& step) { return Plot::Point{.y = step.flops_ratio}; });
  const Bars memory =
      latest_bars({.title = "Inference memory at the last timestep, as a ratio to Dense"}, study,
                  "×", [](const TimestepResults& step, const PaperFigures& paper) {
                    return Figure{step.memory_ratio, paper.memory_ratio};
                  });

  Html body = paragraph("The ratios need finished cells of a dense variant on the same encoder.");
  if (flops.has_points()) {
    body = paragraph(
               "Both are counted from the models, without embeddings and with the router. A cell "
               "is set against the dense cell of the same seed, trial and timestep.") +
           flops.draw().html() + memory.draw().html();
  }
  if (study.finished > 0) body += folded("Every timestep", timestep_table(study, cost_cell));
  return section("3. Training and memory cost",
                 body + paper_note("Memory is 2 times Dense's for SUE, 7 for Prototype, 8 for "
                                   "Hybrid, 14 for MOE and 19 for Individual. It gives FLOPs only "
                                   "as a plot, in which Prototype is the cheapest."));
}

Html sharing_section(const StudyResults& study) {
  const Bars chart = latest_bars(
      {.title = "Share of a domain's parameters that other domains use too, %", .full_scale = 100},
      study, "%", [](const TimestepResults& step, const PaperFigures& paper) {
        return Figure{100 * step.shared_share.value(), 100 * paper.shared_share};
      });
  const Html body = chart.bars.empty()
                        ? paragraph("No cell has counted its parameters yet.")
                        : paragraph("Without embeddings and the router.") + chart.draw().html();
  return section("4. Shared parameters", body + paper_note("66% for Hybrid and 33% for MOE."));
}

}  // namespace modex::reporting
