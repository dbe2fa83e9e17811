#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "infer/prediction.h"

namespace modex {

/// An utterance that one of two models gets exactly right, and the other does not.
struct ChangedAnswer {
  Utterance gold;
  Utterance before;
  Utterance after;
  /// "router" or "expert"; "model" if either model has no router.
  std::string_view cause;
};

struct DomainComparison {
  int64_t rows = 0;
  int64_t right_before = 0;
  int64_t right_after = 0;
  std::vector<ChangedAnswer> fixed;
  std::vector<ChangedAnswer> broken;
};

/// What a new model fixed and broke, by each utterance's true domain.
struct ModelComparison {
  bool both_route = true;
  std::map<std::string, DomainComparison> domains;

  void add(const Utterance& gold, const Prediction& before, const Prediction& after);
};

}  // namespace modex
