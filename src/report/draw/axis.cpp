#include "report/draw/axis.h"

#include <algorithm>
#include <cmath>

#include "report/draw/numbers.h"

namespace modex::reporting {

void Extent::include(double value) {
  if (!std::isfinite(value)) return;
  low = std::min(low, value);
  high = std::max(high, value);
}

std::vector<Tick> round_ticks(Extent extent, double least_step) {
  constexpr double kMostSteps = 7;
  constexpr double kRounding = 1e-9;
  if (extent.empty()) extent = {0, 1};
  const double rough =
      std::max({(extent.high - extent.low) / kMostSteps, least_step, std::abs(extent.high) * 1e-6});
  const double power = std::pow(10, std::floor(std::log10(rough)));
  double step = 10 * power;
  for (const double multiple : {5, 2, 1}) {
    if (multiple * power >= rough * (1 - kRounding)) step = multiple * power;
  }

  const auto first = std::llround(std::floor(extent.low / step + kRounding));
  const auto last = std::max(first + 1, std::llround(std::ceil(extent.high / step - kRounding)));
  const int decimals = std::max(0, static_cast<int>(std::ceil(-std::log10(step) - kRounding)));
  std::vector<Tick> ticks;
  for (auto index = first; index <= last; ++index) {
    const double value = static_cast<double>(index) * step;
    ticks.push_back({value, step >= 1e4 ? abbreviated(value) : fixed(value, decimals)});
  }
  return ticks;
}

}  // namespace modex::reporting
