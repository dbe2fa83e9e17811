#include "report/scores_format.h"

#include <algorithm>
#include <cmath>

#include "core/format.h"

namespace modex {

bool is_fraction(const Scores::Metric& metric) {
  return metric.name != "dispatch_entropy" && metric.name != "paths";
}

std::string value_to_text(const Scores::Metric& metric) {
  if (std::isnan(metric.value)) return "n/a";
  if (is_fraction(metric)) return format_text("{:.2f}", 100 * metric.value);
  return format_text("{:.{}f}", metric.value, metric.name == "paths" ? 0 : 2);
}

std::string scores_to_text(const std::string& split, const Scores& scores, std::string_view rows) {
  std::string text = format_text("{} ({} {})\n", split, scores.count, rows);
  size_t width = 16;
  for (const Scores::Metric& metric : scores.metrics) width = std::max(width, metric.name.size());
  for (const Scores::Metric& metric : scores.metrics) {
    const char* unit = is_fraction(metric) ? "%" : metric.name == "paths" ? "" : " nats";
    text += format_text("  {:<{}}{:>7}{}\n", metric.name, width, value_to_text(metric),
                        std::isnan(metric.value) ? "" : unit);
  }
  return text;
}

}  // namespace modex
