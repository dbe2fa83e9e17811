#pragma once

#include "config/run.h"
#include "data/service/service.h"
#include "infer/nli/model.h"
#include "models/nli/nearest.h"
#include "train/encoder_source.h"

namespace modex {

/// What a new model takes from its data and its encoder.
struct NliInitialization {
  NliDescription description;
  /// A row for each word.
  Points first_vectors;
  /// Where a transformer's weights are.
  std::string pretrained;
};

// All ranks call these together.
NliInitialization plan_nli_model(const RunConfig& config, NliService& service, Weights weights);
void set_first_weights(const NliModel& model, const NliInitialization& initialization,
                       uint64_t seed);

}  // namespace modex
