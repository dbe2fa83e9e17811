#pragma once

#include <algorithm>
#include <cmath>

namespace modex {

constexpr double kLeastProbability = 1e-6;

inline double logistic(double x) { return 1 / (1 + std::exp(-x)); }
inline double log_odds(double probability) {
  const double p = std::clamp(probability, kLeastProbability, 1 - kLeastProbability);
  return std::log(p / (1 - p));
}

/// Turns what the network says of its answer into the chance that the answer is right.
struct Calibration {
  // Platt scaling of the answer's probability.
  double slope = 1;
  double intercept = 0;
  // Around this similarity, over about this range, a text stops being in scope. A model without
  // similarities has the range 0.
  double similarity_edge = 0;
  double similarity_range = 0;
  /// A lower confidence is rejected.
  double threshold = 0;
  /// The length of the router's longest row. An update's rows grow longer, to set the fixed states
  /// further apart, which must not make those states seem less like them.
  double longest_row = 0;

  double confidence(double probability, double similarity) const {
    const double in_scope =
        similarity_range > 0 ? logistic((similarity - similarity_edge) / similarity_range) : 1;
    return in_scope * logistic((slope * log_odds(probability)) + intercept);
  }
  bool operator==(const Calibration&) const = default;
};

}  // namespace modex
