#include "config/schedule.h"

#include <algorithm>
#include <cmath>

namespace modex {
namespace {

constexpr int64_t kLargestBatch = 64;
constexpr int64_t kSmallestBatch = 4;
constexpr int64_t kStepsPerEpoch = 16;
/// What it takes to fit even a few rows.
constexpr int64_t kFewestSteps = 200;

int64_t parts_of(int64_t whole, int64_t part) { return (whole + part - 1) / part; }

int batch_size_for(int64_t rows, int64_t largest) {
  return static_cast<int>(
      std::min(largest, std::max(kSmallestBatch, parts_of(rows, kStepsPerEpoch))));
}

}  // namespace

TrainConfig with_schedule(TrainConfig train, int64_t rows) {
  if (train.batch_size == TrainConfig::kAuto)
    train.batch_size = batch_size_for(rows, kLargestBatch);
  if (train.epochs == TrainConfig::kAuto) {
    const int64_t steps_per_epoch = parts_of(std::max<int64_t>(rows, 1), train.batch_size);
    train.epochs =
        std::max(train.min_epochs, static_cast<int>(parts_of(kFewestSteps, steps_per_epoch)));
  }
  return train;
}

TrainConfig for_rows_per_intent(TrainConfig train, double rows) {
  if (rows >= train.ample_rows) return train;
  const double share = rows / train.ample_rows;
  train.label_smoothing *= share;
  train.learning_rate *= std::sqrt(share);
  train.head_lr_scale /= std::sqrt(share);
  train.expert_lr_scale /= std::sqrt(share);
  return train;
}

int update_batch_size(const TrainConfig& first_training, int64_t rows) {
  const int given = first_training.batch_size;
  return batch_size_for(rows, given == TrainConfig::kAuto ? kLargestBatch : given);
}

}  // namespace modex
