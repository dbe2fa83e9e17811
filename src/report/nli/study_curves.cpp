#include "report/nli/study_curves.h"

#include <map>

#include "checkpoint/run_files.h"
#include "report/metrics_history.h"
#include "report/run/curves.h"

namespace modex::reporting {

namespace {

/// There are no more colours, and long lines have no markers to tell them apart.
constexpr size_t kMostLines = 8;

std::vector<Plot::Point> mean_curve(const std::filesystem::path& folder, const CellGroup& runs) {
  std::map<int64_t, Mean> by_epoch;
  for (const ReportedCell* run : runs) {
    for (const EpochRecord& epoch : read_dev_history(RunFiles(folder / run->run).metrics())) {
      if (epoch.dev) by_epoch[epoch.epoch].add(metric(*epoch.dev, "accuracy"));
    }
  }
  std::vector<Plot::Point> curve;
  curve.reserve(by_epoch.size());
  for (const auto& [epoch, accuracy] : by_epoch)
    curve.push_back({static_cast<double>(epoch), 100 * accuracy.value()});
  return thinned(curve);
}

/// Spreads the lines evenly over as few plots as will do, all on one scale.
void add_plots(std::vector<Plot>& plots, const std::string& variant,
               std::vector<Plot::Series> lines) {
  if (lines.empty()) return;
  const Plot blank{.title = "Dev accuracy on " + variant + ", %",
                   .x_title = "epoch",
                   .width = kHalfWidth,
                   .height = 230,
                   .reach = Plot{.series = lines}.y_extent()};
  const size_t count = (lines.size() + kMostLines - 1) / kMostLines;
  const size_t per_plot = (lines.size() + count - 1) / count;
  for (size_t line = 0; line < lines.size(); ++line) {
    if (line % per_plot == 0) plots.push_back(blank);
    lines[line].style = line % per_plot;
    plots.back().series.push_back(std::move(lines[line]));
  }
}

}  // namespace

Html dev_curves_section(const std::filesystem::path& folder, const NliTable& table) {
  std::vector<Plot> plots;
  for (const NliTable::Column& column : table.columns) {
    std::vector<Plot::Series> lines;
    for (const NliTable::Entry& entry : table.entries) {
      if (entry.variant != column.variant) continue;
      Plot::Series line{.name = entry.row, .points = mean_curve(folder, entry.runs)};
      if (!line.points.empty()) lines.push_back(std::move(line));
    }
    add_plots(plots, column.variant, std::move(lines));
  }
  if (plots.empty()) return {};
  return section("Dev curves", paragraph("Each point is the mean over the selected candidate's "
                                         "finished seeds that reached that epoch.") +
                                   two_abreast(plots));
}

}  // namespace modex::reporting
