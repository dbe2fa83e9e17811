#include "train/nlu/calibrate.h"

#include <algorithm>

#include "text/out_of_scope.h"

namespace modex {
namespace {

constexpr double kFalseRejections = 0.025;
/// The share of dev that lies beyond the edge of similarity.
constexpr double kBeyondEdge = 0.01;
constexpr double kFixedThreshold = 0.2;
/// Without dev, the share of the training rows' similarity at which a text stops being in scope.
constexpr double kEdgeOfTrained = 0.4;
/// So that an easy dev set does not make a model reject safe answers.
constexpr double kHighestThreshold = 0.8;

double quantile_of(std::span<const Evidence> rows, double share, const auto& value_of) {
  std::vector<double> values(rows.size());
  std::ranges::transform(rows, values.begin(), value_of);
  const auto place =
      values.begin() + static_cast<ptrdiff_t>(share * static_cast<double>(rows.size()));
  std::ranges::nth_element(values, place);
  return *place;
}

// Logistic regression, by Newton steps with a bound on the curvature. A prior holds it near the
// network's own probabilities where the rows are few or all right.
void fit_platt(std::span<const Evidence> rows, Calibration& fit) {
  constexpr int kSteps = 300;
  constexpr double kPrior = 4;
  constexpr double kLeastSlope = 0.1;
  for (int step = 0; step < kSteps; ++step) {
    double grad_slope = kPrior * (fit.slope - 1);
    double grad_intercept = kPrior * fit.intercept;
    double squares = kPrior;
    double cross = 0;
    double count = kPrior;
    for (const Evidence& row : rows) {
      if (row.refused) continue;
      const double x = log_odds(row.probability);
      const double error = logistic((fit.slope * x) + fit.intercept) - (row.right ? 1 : 0);
      grad_slope += error * x;
      grad_intercept += error;
      squares += x * x / 4;
      cross += x / 4;
      count += 0.25;
    }
    const double determinant = (squares * count) - (cross * cross);
    fit.slope -= ((count * grad_slope) - (cross * grad_intercept)) / determinant;
    fit.slope = std::max(fit.slope, kLeastSlope);
    fit.intercept -= ((squares * grad_intercept) - (cross * grad_slope)) / determinant;
  }
}

}  // namespace

Evidence Evidence::of(const Prediction& predicted, bool right) {
  return {predicted.probability, predicted.similarity, right,
          predicted.probability == 0 || is_out_of_scope(predicted.parse.intent)};
}

Calibration fit_calibration(std::vector<Evidence> held_out, std::span<const Evidence> trained) {
  // The last step of a run may have left weights that are not finite.
  std::erase_if(held_out, [](const Evidence& row) {
    return !std::isfinite(row.probability + row.similarity);
  });
  std::ranges::sort(held_out);
  const bool enough = held_out.size() >= kRowsToCalibrate;
  Calibration fit{.threshold = kFixedThreshold};
  fit_platt(held_out, fit);
  const std::span<const Evidence> rows = enough ? held_out : trained;
  if (const double usual = rows.empty() ? 0 : quantile_of(rows, 0.5, &Evidence::similarity);
      usual > 0) {
    fit.similarity_edge =
        enough ? quantile_of(rows, kBeyondEdge, &Evidence::similarity) : usual * kEdgeOfTrained;
    fit.similarity_range = (usual - fit.similarity_edge) / 8;
  }
  if (!enough) return fit;
  const auto confidence = [&](const Evidence& row) {
    return row.refused ? 0 : fit.confidence(row.probability, row.similarity);
  };
  fit.threshold = std::min(quantile_of(rows, kFalseRejections, confidence), kHighestThreshold);
  return fit;
}

}  // namespace modex
