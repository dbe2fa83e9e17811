#pragma once

#include <array>

#include "core/scores.h"
#include "text/utterance.h"

namespace modex {

class Channel;

/// What a prediction got right. A slot must have the name, start and end that it was labelled with.
struct Judgement {
  bool domain_right = false;
  bool intent_right = false;
  bool exact = false;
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
