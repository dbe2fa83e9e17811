#include "report/run/curves.h"

#include <algorithm>
#include <cmath>

#include "report/draw/numbers.h"
#include "report/run/sections.h"

namespace modex::reporting {

namespace {

constexpr size_t kMostPoints = 300;

/// How many neighbours make one point.
size_t stride_for(size_t count) {
  return std::max<size_t>(1, (count + kMostPoints - 1) / kMostPoints);
}

Plot dev_plot(const std::vector<EpochRecord>& epochs) {
  Plot plot{.title = "Dev scores, %", .x_title = "epoch", .width = kHalfWidth, .height = 230};
  for (const EpochRecord& epoch : epochs) {
    if (!epoch.dev) continue;
    for (const auto& [name, value] : epoch.dev->metrics) {
      if (std::isnan(value)) continue;
      const std::string title = metric_title(name);
      auto series = std::ranges::find(plot.series, title, &Plot::Series::name);
      if (series == plot.series.end())
        series = plot.series.insert(series, {.name = title, .style = plot.series.size()});
      series->points.push_back({static_cast<double>(epoch.epoch), 100 * value});
    }
  }
  for (Plot::Series& series : plot.series) series.points = thinned(series.points);
  return plot;
}

}  // namespace

std::vector<Plot::Point> thinned(std::span<const Plot::Point> all) {
  const size_t stride = stride_for(all.size());
  std::vector<Plot::Point> means;
  for (size_t first = 0; first < all.size(); first += stride) {
    const auto group = all.subspan(first, std::min(stride, all.size() - first));
    double sum = 0;
    for (const Plot::Point& point : group) sum += point.y;
    means.push_back({group.back().x, sum / static_cast<double>(group.size())});
  }
  return means;
}

Plot step_plot(const std::string& title, std::span<const Plot::Point> steps) {
  const auto stride = static_cast<int64_t>(stride_for(steps.size()));
  return {.title = stride == 1 ? title : title + ", in means of " + counted(stride, "step"),
          .x_title = "step",
          .width = kHalfWidth,
          .height = 230,
          .reach = {0, 0},
          .decimals = 3,
          .series = {{.points = thinned(steps)}}};
}

Plot loss_plot(const std::vector<StepRecord>& steps) {
  std::vector<Plot::Point> losses;
  losses.reserve(steps.size());
  for (const StepRecord& step : steps)
    losses.push_back({static_cast<double>(step.step), step.loss});
  return step_plot("Training loss", losses);
}

Html curves_section(const MetricsHistory& history) {
  const Plot loss = loss_plot(history.steps);
  if (!loss.has_points()) return {};
  const Plot dev = dev_plot(history.epochs);
  return section(
      "Learning curves",
      side_by_side(loss.draw().html(),
                   dev.has_points() ? dev.draw().html() : paragraph("No dev scores are logged.")));
}

}  // namespace modex::reporting
