#include "train/progress.h"

#include <cmath>

#include "core/json.h"
#include "core/scores.h"

namespace modex {
namespace {

// The smallest lead that a sign test tells from luck.
constexpr int64_t kClearLead = 5;
// With fewer, a dev set is too small or too easy to show a gain.
constexpr int64_t kFewestMistakes = 20;

int64_t rows_in(double share, const Scores& dev) {
  return std::llround(share * static_cast<double>(dev.count));
}

}  // namespace

bool Progress::end_epoch(const std::optional<Scores>& dev, bool can_choose) {
  ++epochs;
  const double score = dev ? dev->metrics[0].value : 0;
  if (!dev || !can_choose || peak_epoch == 0 || score > peak) {
    peak_epoch = epochs;
    peak = score;
  } else if (rows_in(peak - score, *dev) >= kClearLead) {
    return false;
  }
  best_epoch = epochs;
  best_dev = dev;
  return true;
}

bool Progress::has_stalled(int patience) const {
  return patience > 0 && best_dev && epochs - peak_epoch >= patience &&
         rows_in(1 - peak, *best_dev) >= kFewestMistakes;
}

Json progress_to_json(const Progress& progress) {
  return {{"steps", progress.steps},
          {"epochs", progress.epochs},
          {"best_epoch", progress.best_epoch},
          {"best_dev", progress.best_dev ? scores_to_json(*progress.best_dev) : Json()},
          {"peak_epoch", progress.peak_epoch},
          {"peak", progress.peak}};
}

Progress progress_from_json(const Json& json) {
  Progress progress{
      .steps = json.at("steps"), .epochs = json.at("epochs"), .best_epoch = json.at("best_epoch")};
  if (!json.at("best_dev").is_null()) progress.best_dev = scores_from_json(json.at("best_dev"));
  progress.peak_epoch = json.value("peak_epoch", progress.best_epoch);
  progress.peak = json.value("peak", progress.best_dev ? progress.best_dev->metrics[0].value : 0.0);
  return progress;
}

}  // namespace modex
