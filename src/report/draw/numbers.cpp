#include "report/draw/numbers.h"

#include <cmath>
#include <string_view>

#include "core/format.h"

namespace modex::reporting {

std::string fixed(double value, int decimals) {
  if (!std::isfinite(value)) return "–";
  const std::string digits = format_text("{:.{}f}", std::abs(value), decimals);
  const bool zero = digits.find_first_not_of("0.") == std::string::npos;
  return value < 0 && !zero ? "−" + digits : digits;
}

std::string percent(double fraction) { return fixed(100 * fraction, 1); }

std::string points(double difference) {
  const std::string text = percent(difference);
  return difference > 0 && text != "0.0" ? "+" + text : text;
}

std::string grouped(int64_t count) {
  std::string text = std::to_string(count);
  const size_t sign = count < 0 ? 1 : 0;
  for (size_t end = text.size(); end > 3 + sign; end -= 3) text.insert(end - 3, ",");
  return text;
}

std::string abbreviated(double count) {
  if (!std::isfinite(count) || count < 1000) return fixed(count, 0);
  constexpr std::string_view kPrefixes = "kMGTPE";
  size_t prefix = 0;
  for (count /= 1000; count >= 999.95 && prefix + 1 < kPrefixes.size(); ++prefix) count /= 1000;
  return fixed(count, 1) + kPrefixes[prefix];
}

std::string counted(int64_t count, const std::string& noun) {
  return grouped(count) + " " + noun + (count == 1 ? "" : "s");
}

std::string clock_time(double seconds) {
  if (!std::isfinite(seconds)) return fixed(seconds, 0);
  const auto whole = std::lround(seconds);
  return format_text("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace modex::reporting
