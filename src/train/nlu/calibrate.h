#pragma once

#include <compare>
#include <span>
#include <vector>

#include "infer/prediction.h"
#include "models/nlu/calibration.h"

namespace modex {

/// What a model said of a row that is in scope.
struct Evidence {
  float probability = 0;
  float similarity = 0;
  bool right = false;
  /// Whether it is rejected whatever the threshold.
  bool refused = false;

  static Evidence of(const Prediction& predicted, bool right);
  auto operator<=>(const Evidence&) const = default;
};

/// With fewer held-out rows, the rarest of them say little.
constexpr size_t kRowsToCalibrate = 100;

/// The order of the rows does not matter. If `held_out` has too few, similarities are judged by
/// the rows that the model was `trained` on, and the threshold is a fixed one.
Calibration fit_calibration(std::vector<Evidence> held_out, std::span<const Evidence> trained);

}  // namespace modex
