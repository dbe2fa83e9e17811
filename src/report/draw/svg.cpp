#include "report/draw/svg.h"

#include <algorithm>
#include <array>

namespace modex::reporting {

namespace {

/// The width of the character that starts with this byte of UTF-8.
double width_from(char first) {
  const auto byte = static_cast<unsigned char>(first);
  if (byte >= 0xE3) return 13;  // Mostly East Asian, and square.
  if (byte >= 0x80 && byte < 0xC0) return 0;
  if (std::string_view("fijlrt .,:'()").find(first) != std::string_view::npos) return 4.8;
  if (std::string_view("mwMW%=").find(first) != std::string_view::npos) return 12;
  return byte >= 'A' && byte <= 'Z' ? 9.2 : 8;
}

std::string cut_to(const std::string& text, double room) {
  double width = text_width("…");
  size_t end = 0;
  while (end < text.size() && (width += width_from(text[end])) <= room) ++end;
  while (end > 0 && end < text.size() && width_from(text[end]) == 0) --end;
  return text.substr(0, end) + "…";
}

Html content(const Drawing& drawing) {
  return markup(R"(<g fill="currentColor" font-size="12.5">)"
                R"(<g font-size="13.5" font-weight="600">{}</g>{}</g>)",
                {label(0, 11, drawing.title, "start", drawing.width), drawing.shapes});
}

}  // namespace

const char* series_colour(size_t series) {
  constexpr std::array kColours = {"#3b7ddd", "#e8890c", "#1fa276", "#dc4455",
                                   "#9668d8", "#a5793f", "#18a9c6", "#dd6bb4"};
  return series == kNeutral ? "currentColor" : kColours[series % kColours.size()];
}

Html marker(double x, double y, size_t series, Source source) {
  const char* colour = series_colour(series);
  if (source == Source::kPaper) {
    return markup(R"(<path d="M{} {}m0 -6l6 6l-6 6l-6 -6z" fill="none" stroke="{}" )"
                  R"(stroke-width="1.8" pointer-events="all"/>)",
                  {x, y, colour});
  }
  constexpr std::array kShapes = {"m-4 0a4 4 0 1 0 8 0a4 4 0 1 0 -8 0", "m-3.6 -3.6h7.2v7.2h-7.2z",
                                  "m0 -5l4.8 8.4h-9.6z"};
  return markup(R"(<path d="M{} {}{}" fill="{}"/>)",
                {x, y, kShapes[series % kShapes.size()], colour});
}

double text_width(const std::string& text) {
  double width = 0;
  for (const char byte : text) width += width_from(byte);
  return width;
}

Html label(double x, double y, const std::string& text, const char* anchor, double room) {
  const Html content =
      text_width(text) <= room ? text : markup("{}<title>{}</title>", {cut_to(text, room), text});
  return markup("<text x=\"{}\" y=\"{}\" text-anchor=\"{}\">{}</text>\n",
                {x, y + 4, anchor, content});
}

Html grid_line(double x1, double y1, double x2, double y2) {
  return markup(R"(<path d="M{} {}L{} {}" stroke="currentColor" stroke-opacity=".13"/>)",
                {x1, y1, x2, y2});
}

Html with_tooltip(const std::string& text, const Html& shapes) {
  return markup("<g><title>{}</title>{}</g>\n", {text, shapes});
}

Html legend(const std::vector<LegendEntry>& entries, double width, double& top) {
  constexpr double kRow = 20;
  constexpr double kIndent = 19;
  Html shapes;
  double x = 0;
  for (const LegendEntry& entry : entries) {
    const double room = std::min(text_width(entry.name), width - kIndent);
    if (x + kIndent + room > width) {
      x = 0;
      top += kRow;
    }
    shapes += marker(x + 7, top + kRow / 2, entry.series, entry.source);
    shapes += label(x + kIndent, top + kRow / 2, entry.name, "start", room);
    x += kIndent + room + 12;
  }
  if (!entries.empty()) top += kRow;
  return shapes;
}

Html Drawing::html() const {
  return markup(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="{}">{}</svg>)",
                {width, height, title, content(*this)});
}

std::string Drawing::file() const {
  constexpr double kMargin = 20;
  const double outer_width = width + 2 * kMargin;
  const double outer_height = height + 2 * kMargin;
  return markup(R"svg(<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{}"
 viewBox="0 0 {} {}" role="img" aria-label="{}" color="#1f2430"
 font-family="system-ui, Helvetica, Arial, sans-serif">
<rect width="100%" height="100%" rx="10" fill="#fff"/>
<g transform="translate({} {})">{}</g></svg>
)svg",
                {outer_width, outer_height, outer_width, outer_height, title, kMargin, kMargin,
                 content(*this)})
      .str();
}

}  // namespace modex::reporting
