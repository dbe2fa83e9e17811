#include "report/study/statistics.h"

#include <algorithm>
#include <cmath>

namespace modex::reporting {

namespace {

constexpr double kZ95 = 1.959964;

double wilson_end(const PooledShare& share, double z) {
  if (share.rows == 0) return kMissing;
  const auto n = static_cast<double>(share.rows);
  const double p = share.value();
  const double spread = std::sqrt(p * (1 - p) / n + z * z / (4 * n * n));
  return std::clamp((p + z * z / (2 * n) + z * spread) / (1 + z * z / n), 0.0, 1.0);
}

}  // namespace

void PooledShare::add(double share, int64_t run_rows) {
  if (!std::isfinite(share) || run_rows <= 0) return;
  runs += 1;
  rows += run_rows;
  right += share * static_cast<double>(run_rows);
}

double PooledShare::value() const {
  return rows > 0 ? right / static_cast<double>(rows) : kMissing;
}

double PooledShare::low() const { return wilson_end(*this, -kZ95); }

double PooledShare::high() const { return wilson_end(*this, kZ95); }

void Mean::add(double value) {
  if (!std::isfinite(value)) return;
  sum_ += value;
  count_ += 1;
}

double quantile(std::vector<double> values, double fraction) {
  if (values.empty()) return kMissing;
  std::ranges::sort(values);
  const double place = fraction * static_cast<double>(values.size() - 1);
  const auto below = static_cast<size_t>(place);
  const size_t above = std::min(below + 1, values.size() - 1);
  return std::lerp(values[below], values[above], place - static_cast<double>(below));
}

}  // namespace modex::reporting
