#pragma once

#include "infer/nlu/sharded_model.h"
#include "train/nlu/corpus.h"

namespace modex {

/// Makes the heads that score intents nearest-mean classifiers, so that training begins with all
/// that the encoder knows. Their logits are about `scale` times a cosine. It does nothing at 0, or
/// unless the whole encoder is pretrained and shared. All ranks call it together, and it returns
/// their operations.
int64_t start_from_prototypes(const ShardedNluModel& model, NluCorpus& corpus, double scale);

}  // namespace modex
