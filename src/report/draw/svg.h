#pragma once

#include <string>
#include <vector>

#include "report/draw/html.h"

namespace modex::reporting {

/// Of a chart across the page, and of each of two side by side.
inline constexpr double kFullWidth = 1000;
inline constexpr double kHalfWidth = 490;
/// The room that a drawing leaves for its title.
inline constexpr double kTitleHeight = 26;

/// The colour of a series, which shows on light and dark backgrounds.
const char* series_colour(size_t series);
inline constexpr size_t kBlue = 0;
inline constexpr size_t kOrange = 1;
inline constexpr size_t kRed = 3;
/// Stands for no series, and is drawn in the text's colour.
inline constexpr size_t kNeutral = -1;

/// Ours differ in shape as well as colour. A hollow diamond always marks a figure of the paper.
enum class Source : char { kOurs, kPaper };
Html marker(double x, double y, size_t series, Source source);

/// `anchor` is start, middle or end. A text wider than `room` is cut, and shown whole on hover.
Html label(double x, double y, const std::string& text, const char* anchor = "start",
           double room = kFullWidth);
/// An estimate, since the font is the reader's.
double text_width(const std::string& text);
Html grid_line(double x1, double y1, double x2, double y2);
Html with_tooltip(const std::string& text, const Html& shapes);

struct LegendEntry {
  std::string name;
  size_t series = 0;
  Source source = Source::kOurs;
};

inline LegendEntry paper_legend_entry() { return {"the paper (XLM-R)", kNeutral, Source::kPaper}; }

/// Draws rows of entries below `top`, and moves that down past them.
Html legend(const std::vector<LegendEntry>& entries, double width, double& top);

struct Drawing {
  std::string title;
  double width = 0;
  double height = 0;
  Html shapes;

  Html html() const;
  /// An SVG file. It brings its own background, so that it reads on a page of any colour.
  std::string file() const;
};

}  // namespace modex::reporting
