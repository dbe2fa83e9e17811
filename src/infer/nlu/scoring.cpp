#include "infer/nlu/scoring.h"

#include <algorithm>

#include "parallel/channel.h"

namespace modex {
namespace {

double fraction(int64_t part, int64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace

Judgement judge(const Utterance& gold, const Utterance& predicted) {
  const bool domain_right = predicted.domain == gold.domain;
  // Two domains may each have an intent of the same name.
  const bool intent_right = domain_right && predicted.intent == gold.intent;
  const bool exact = intent_right && predicted.slots == gold.slots;
  return {domain_right, intent_right, exact};
}

bool Scorer::add(const Utterance& gold, const Utterance& predicted) {
  const auto [domain_right, intent_right, exact] = judge(gold, predicted);
  ++counts_[kRows];
  if (domain_right) ++counts_[kDomains];
  if (intent_right) ++counts_[kIntents];
  if (exact) ++counts_[kExact];
  counts_[kGoldSlots] += std::ssize(gold.slots);
  counts_[kPredictedSlots] += std::ssize(predicted.slots);
  for (const Slot& slot : predicted.slots)
    counts_[kRightSlots] += std::ranges::count(gold.slots, slot);
  return exact;
}

void Scorer::sum_over(Channel& channel) { channel.sum(counts_, "the evaluation's counts"); }

Scores Scorer::scores() const {
  const int64_t slots = counts_[kGoldSlots] + counts_[kPredictedSlots];
  return {
      counts_[kRows],
      {{"exact_match", fraction(counts_[kExact], counts_[kRows])},
       {"intent_accuracy", fraction(counts_[kIntents], counts_[kRows])},
       {"slot_f1", slots == 0 ? Scores::kNotApplicable : fraction(2 * counts_[kRightSlots], slots)},
       {"domain_accuracy", fraction(counts_[kDomains], counts_[kRows])}}};
}

}  // namespace modex
