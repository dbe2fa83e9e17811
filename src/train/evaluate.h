#pragma once

#include "core/scores.h"
#include "data/service.h"
#include "infer/sharded_model.h"

namespace modex {

/// Scores a split of `rows` rows, routed by the model. Each row goes to exactly one rank, and all
/// ranks get the same scores.
Scores evaluate(const ShardedModel& model, DatasetService& service, Split split, int64_t rows);

}  // namespace modex
