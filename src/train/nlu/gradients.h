#pragma once

#include "train/nlu/device_batch.h"
#include "train/task.h"

namespace modex {

struct LossSettings {
  double dropout = 0;
  double slot_weight = 1;
  double balance_weight = 0;
  /// Of the intents and the router, not of the slots.
  double label_smoothing = 0;
};

/// Runs a rank's share of a step forward and backward. The loss is the router's and the intents'
/// cross-entropy per real utterance, plus the slots' per word, plus the gates' balance loss per
/// token and layer, all counted over the global batch.
Contribution accumulate_gradients(const ShardedNluModel& model, const DeviceBatch& share,
                                  const LossSettings& settings, GateBalance& balance,
                                  GradientReducer& reducer);

}  // namespace modex
