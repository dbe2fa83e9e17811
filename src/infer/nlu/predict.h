#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "infer/nlu/sharded_model.h"
#include "infer/prediction.h"

namespace modex {

/// The domains that a text goes to, so that one which all refuse takes a bounded time.
constexpr size_t kMostTries = 3;

struct DomainRouting {
  /// These two replace a model's own settings, unless they are 0 or empty.
  int mixing = 0;
  std::optional<Fallback> fallback;
  /// How many labels the rankings list.
  int top_k = 0;
  /// Replaces the model's. 0 rejects nothing.
  std::optional<double> threshold;
  /// If set, it is told of each branch whose experts are about to run.
  std::function<void(int branch)> before_experts;
};

/// Routes each text to its likeliest domain, and on to the next two if they answer "out of
/// domain". With `domains`, each text goes to its own there and no further, if the model has it.
/// All ranks call it together, each with its own texts or none.
std::vector<Prediction> predict(const ShardedNluModel& model, std::span<const std::string> texts,
                                const DomainRouting& routing = {},
                                std::span<const std::string> domains = {});

}  // namespace modex
