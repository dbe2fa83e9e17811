#pragma once

#include <span>
#include <string>
#include <vector>

#include "infer/prediction.h"
#include "infer/sharded_model.h"

namespace modex {

/// Replaces a model's own settings of the same names, unless it is 0 or empty.
struct Routing {
  int mixing = 0;
  std::string fallback;
};

/// Routes each text to its likeliest domain, and on to the next whenever one answers "out of
/// domain". With `domains`, each text goes to its own there and no further, if the model has it.
/// All ranks call it together, each with its own texts or none.
std::vector<Prediction> predict(const ShardedModel& model, std::span<const std::string> texts,
                                const Routing& routing = {},
                                std::span<const std::string> domains = {});

}  // namespace modex
