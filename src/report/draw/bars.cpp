#include "report/draw/bars.h"

#include <algorithm>
#include <cmath>

#include "report/draw/axis.h"

namespace modex::reporting {

namespace {

constexpr double kRow = 24;
constexpr double kThickness = 14;

Html draw_bar(const Bars::Bar& bar, const Axis& axis, double y) {
  Html shapes;
  double start = 0;
  for (const Bars::Part& part : bar.parts) {
    if (!(part.value > 0)) continue;
    shapes += markup(R"(<rect x="{}" y="{}" width="{}" height="{}" rx="2" fill="{}"/>)",
                     {axis.place(start), y - kThickness / 2, axis.place(part.value) - axis.from,
                      kThickness, series_colour(part.style)});
    start += part.value;
  }
  if (std::isfinite(bar.paper))
    shapes += marker(axis.place(bar.paper), y, kNeutral, Source::kPaper);
  return shapes;
}

}  // namespace

Drawing Bars::draw() const {
  Extent extent{0, full_scale};
  double name_room = 0;
  double text_room = 0;
  std::vector<LegendEntry> entries = key;
  for (const Bar& bar : bars) {
    double total = 0;
    for (const Part& part : bar.parts) total += part.value;
    extent.include(total);
    extent.include(bar.paper);
    name_room = std::clamp(text_width(bar.name), name_room, width / 3);
    text_room = std::max(text_room, text_width(bar.text));
  }
  if (std::ranges::any_of(bars, [](const Bar& bar) { return std::isfinite(bar.paper); }))
    entries.push_back(paper_legend_entry());

  const std::vector<Tick> ticks = round_ticks(extent, 0.1);
  const Axis axis{{0, ticks.back().value}, name_room + 12, width - text_room - 16};
  double bottom = kTitleHeight + kRow * static_cast<double>(bars.size());
  Html shapes;
  for (const Tick& tick : ticks) {
    const double x = axis.place(tick.value);
    shapes += grid_line(x, kTitleHeight, x, bottom) + label(x, bottom + 12, tick.text, "middle");
  }
  double y = kTitleHeight + kRow / 2;
  for (const Bar& bar : bars) {
    shapes += label(axis.from - 10, y, bar.name, "end", name_room);
    shapes += draw_bar(bar, axis, y) + label(axis.to + 14, y, bar.text);
    y += kRow;
  }
  bottom += 26;
  shapes += legend(entries, width, bottom);
  return {title, width, bottom, shapes};
}

}  // namespace modex::reporting
