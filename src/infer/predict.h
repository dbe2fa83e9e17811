#pragma once

#include <span>
#include <string>
#include <vector>

#include "infer/prediction.h"
#include "infer/sharded_model.h"

namespace modex {

/// Routes each text to its likeliest domain, and on to the next whenever one answers "out of
/// domain". All ranks call it together, each with its own texts or none.
std::vector<Prediction> predict(const ShardedModel& model, std::span<const std::string> texts);

}  // namespace modex
