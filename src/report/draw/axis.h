#pragma once

#include <limits>
#include <string>
#include <vector>

namespace modex::reporting {

/// The least and the greatest of some numbers.
struct Extent {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  /// Ignores a value that is not finite.
  void include(double value);
  bool empty() const { return low > high; }
};

struct Tick {
  double value = 0;
  std::string text;
};

/// Places values between two coordinates.
struct Axis {
  Extent extent;
  double from = 0;
  double to = 0;

  double place(double value) const {
    return from + (to - from) * (value - extent.low) / (extent.high - extent.low);
  }
};

/// At least two round values that cover `extent`, no closer together than `least_step`.
std::vector<Tick> round_ticks(Extent extent, double least_step);

}  // namespace modex::reporting
