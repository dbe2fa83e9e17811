#include "infer/nlu/scoring.h"

#include <algorithm>

#include "parallel/channel.h"
#include "text/tags.h"
#include "text/unicode.h"
#include "text/words.h"

namespace modex {
namespace {

double fraction(int64_t part, int64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace

Judgement judge(const Utterance& gold, const Utterance& predicted) {
  const std::vector<Range> words = split_words(decode_utf8(gold.text));
  std::vector<Slot> gold_slots = slots_in_words(gold.slots, words);
  std::vector<Slot> predicted_slots = slots_in_words(predicted.slots, words);
  const bool domain_right = predicted.domain == gold.domain;
  // Two domains may each have an intent of the same name.
  const bool intent_right = domain_right && predicted.intent == gold.intent;
  const bool exact = intent_right && predicted_slots == gold_slots;
  return {domain_right, intent_right, exact, std::move(gold_slots), std::move(predicted_slots)};
}

bool Scorer::add(const Utterance& gold, const Utterance& predicted) {
  const auto [domain_right, intent_right, exact, gold_slots, predicted_slots] =
      judge(gold, predicted);
  ++counts_[kRows];
  if (domain_right) ++counts_[kDomains];
  if (intent_right) ++counts_[kIntents];
  if (exact) ++counts_[kExact];
  counts_[kGoldSlots] += std::ssize(gold_slots);
  counts_[kPredictedSlots] += std::ssize(predicted_slots);
  for (const Slot& slot : predicted_slots)
    counts_[kRightSlots] += std::ranges::count(gold_slots, slot);
  return exact;
}

void Scorer::sum_over(Channel& channel) { channel.sum(counts_, "the evaluation's counts"); }

Scores Scorer::scores() const {
  return {counts_[kRows],
          {{"exact_match", fraction(counts_[kExact], counts_[kRows])},
           {"intent_accuracy", fraction(counts_[kIntents], counts_[kRows])},
           {"slot_f1",
            fraction(2 * counts_[kRightSlots], counts_[kGoldSlots] + counts_[kPredictedSlots])},
           {"domain_accuracy", fraction(counts_[kDomains], counts_[kRows])}}};
}

}  // namespace modex
