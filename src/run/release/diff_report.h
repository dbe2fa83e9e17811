#pragma once

#include <set>
#include <string>

#include "core/json.h"
#include "core/scores.h"
#include "infer/nlu/comparison.h"
#include "models/nlu/spec.h"

namespace modex {

/// What `diff` prints.
struct DiffReport {
  std::string split;
  ModelComparison comparison;
  /// What RejectionScorer says of each model.
  std::vector<Scores::Metric> old_rejections;
  std::vector<Scores::Metric> new_rejections;
  bool shared_layers_changed = false;
  /// The domains whose own labels or weights differ.
  std::set<std::string> updated;
  /// The intents that only the new model has, and those that only the old one has.
  std::vector<IntentLabel> added_intents;
  std::vector<IntentLabel> removed_intents;

  int64_t regressions() const;
  Json to_json() const;
  std::string to_text() const;
};

}  // namespace modex
