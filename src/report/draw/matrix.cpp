#include "report/draw/matrix.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "report/draw/numbers.h"

namespace modex::reporting {

namespace {

constexpr double kMatrixRow = 24;

Html draw_cell(double x, double y, double width, int64_t count, double share, bool right) {
  // The root keeps rare mistakes visible, and the cap keeps the number readable.
  const double opacity = 10 + 55 * std::sqrt(share);
  return markup(R"(<rect x="{}" y="{}" width="{}" height="{}" rx="2" fill="{}" )"
                R"(fill-opacity="{}%"/>)",
                {x + 1, y + 1, width - 2, kMatrixRow - 2, series_colour(right ? kBlue : kRed),
                 opacity}) +
         label(x + width / 2, y + kMatrixRow / 2, abbreviated(static_cast<double>(count)),
               "middle");
}

double room_for(const std::vector<std::string>& names) {
  double room = 0;
  for (const std::string& name : names) room = std::clamp(text_width(name), room, 130.0);
  return room;
}

}  // namespace

Drawing ConfusionMatrix::draw(const std::string& title) const {
  const std::vector<std::string>& answers = columns.empty() ? labels : columns;
  const double room = room_for(labels);
  const double answer_room = room_for(answers);
  const auto size = static_cast<double>(answers.size());
  const double left = room + 12;
  const double slanted = 0.71 * answer_room;
  const double top = kTitleHeight + slanted + 18;
  const double column_width = std::min(64.0, (kFullWidth - left - slanted) / size);

  Html shapes;
  for (size_t column = 0; column < answers.size(); ++column) {
    shapes += markup(R"svg(<g transform="translate({} {}) rotate(-45)">{}</g>)svg",
                     {left + (static_cast<double>(column) + 0.5) * column_width, top - 8,
                      label(0, 0, answers[column], "start", answer_room)});
  }
  for (size_t row = 0; row < labels.size(); ++row) {
    const double y = top + static_cast<double>(row) * kMatrixRow;
    shapes += label(left - 10, y + kMatrixRow / 2, labels[row], "end", room);
    shapes += grid_line(left, y + kMatrixRow, left + size * column_width, y + kMatrixRow);
    const int64_t total = std::reduce(counts[row].begin(), counts[row].end());
    for (size_t column = 0; column < answers.size(); ++column) {
      const int64_t count = counts[row][column];
      if (count <= 0) continue;
      const double share = static_cast<double>(count) / static_cast<double>(total);
      shapes += with_tooltip(
          labels[row] + " → " + answers[column] + ": " + grouped(count) + " of " + grouped(total),
          draw_cell(left + static_cast<double>(column) * column_width, y, column_width, count,
                    share, row == column || !columns.empty()));
    }
  }
  return {title, kFullWidth, top + static_cast<double>(labels.size()) * kMatrixRow + 4, shapes};
}

}  // namespace modex::reporting
