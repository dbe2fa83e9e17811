#pragma once

#include "infer/nlu/sharded_model.h"
#include "train/nlu/corpus.h"

namespace modex {

/// Fits the heads that score intents by logistic regression on the encoder as it is, so that
/// training begins with all that the encoder knows. It does nothing unless the whole encoder is
/// pretrained and shared. All ranks call it together, and it returns their operations.
int64_t start_from_linear_probe(const ShardedNluModel& model, NluCorpus& corpus);

}  // namespace modex
