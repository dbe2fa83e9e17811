#pragma once

#include <array>

#include "core/scores.h"
#include "text/utterance.h"

namespace modex {

class Channel;

/// What a prediction got right. Slots are compared as whole words: same name, start and end.
struct Judgement {
  bool domain_right = false;
  bool intent_right = false;
  bool exact = false;
  /// These count words.
  std::vector<Slot> gold_slots;
  std::vector<Slot> predicted_slots;
};
Judgement judge(const Utterance& gold, const Utterance& predicted);

/// Counts those judgements.
class Scorer {
 public:
  /// Returns whether it is an exact match.
  bool add(const Utterance& gold, const Utterance& predicted);
  /// Makes the counts those of all ranks together.
  void sum_over(Channel& channel);
  Scores scores() const;

 private:
  enum Count : uint8_t {
    kRows,
    kExact,
    kIntents,
    kDomains,
    kGoldSlots,
    kPredictedSlots,
    kRightSlots,
    kCounts
  };
  std::array<int64_t, kCounts> counts_{};
};

}  // namespace modex
