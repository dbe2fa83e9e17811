#include "infer/nlu/comparison.h"

#include <algorithm>

#include "infer/nlu/scoring.h"

namespace modex {
namespace {

/// Whether the domain that took the text in `one` refused it in `other`.
bool is_refused_in(const Prediction& one, const Prediction& other) {
  return !one.out_of_domain && std::ranges::count(other.refused_by, one.parse.domain) > 0;
}

// A text also moves when a domain's own head starts or stops saying "out of domain".
std::string_view cause_of(const Prediction& before, const Prediction& after) {
  const bool by_expert = before.parse.domain == after.parse.domain ||
                         is_refused_in(before, after) || is_refused_in(after, before);
  return by_expert ? "expert" : "router";
}

}  // namespace

void ModelComparison::add(const Utterance& gold, const Prediction& before,
                          const Prediction& after) {
  DomainComparison& domain = domains[gold.domain];
  const bool was_right = judge(gold, before).exact;
  const bool is_right = judge(gold, after).exact;
  ++domain.rows;
  if (was_right) ++domain.right_before;
  if (is_right) ++domain.right_after;
  if (was_right == is_right) return;
  (is_right ? domain.fixed : domain.broken)
      .push_back({gold, before.parse, after.parse, both_route ? cause_of(before, after) : "model"});
}

}  // namespace modex
