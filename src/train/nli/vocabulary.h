#pragma once

#include "config/run.h"
#include "data/service/service.h"
#include "infer/nli/model.h"
#include "models/nli/nearest.h"

namespace modex {

/// What a new model takes from its data.
struct NliInitialization {
  NliDescription description;
  /// A row for each word.
  Points first_vectors;
};

/// Counts the words, and reads their vectors. All ranks call it together.
NliInitialization plan_nli_model(const RunConfig& config, NliService& service);

}  // namespace modex
