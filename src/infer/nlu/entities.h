#pragma once

#include <map>
#include <span>
#include <string>

#include "infer/prediction.h"
#include "text/domain.h"
#include "text/entity_matcher.h"

namespace modex {

/// What a slot head said of one text, as `best_slots` takes it.
struct TagScores {
  /// Logarithms of probabilities, up to a constant a word. Words that were cut off have none.
  std::span<const float> scores;
  size_t stride = 0;
  std::span<const std::string> names;
  std::span<const Range> words;
};

/// Turns tagged slots into entities, with the help of each domain's rules.
class EntityFinder {
 public:
  explicit EntityFinder(std::span<const Domain> domains);

  /// Adds to the prediction's slots what its domain's lookups and regexes find, and fills in its
  /// `entities`. docs/entities.md says which of two that overlap is kept.
  void complete(Prediction& prediction, const TagScores& tags) const;

 private:
  std::map<std::string, EntityMatcher> matchers_;
};

}  // namespace modex
