#pragma once

#include "config/run.h"

// The batch size and the number of epochs that suit an amount of data.
namespace modex {

/// Replaces each `auto` for a training on so many rows.
TrainConfig with_schedule(TrainConfig train, int64_t rows);

/// For a few domains on frozen layers, which need smaller batches than all of them did.
int update_batch_size(const TrainConfig& first_training, int64_t rows);

/// Few rows would undo what a pretrained encoder knows. So below `ample_rows` its rate falls as
/// their square root, and label smoothing in proportion. Heads and experts keep their rates.
TrainConfig for_rows_per_intent(TrainConfig train, double rows);

}  // namespace modex
