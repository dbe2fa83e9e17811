#pragma once

#include <array>

#include "core/scores.h"
#include "infer/prediction.h"

namespace modex {

class Channel;

/// What a prediction got right. A slot must have the name, start and end that it was labelled with.
struct Judgement {
  bool domain_right = false;
  bool intent_right = false;
  bool exact = false;
};
Judgement judge(const Utterance& gold, const Utterance& predicted);

/// The same, but an out-of-scope row is wholly right if it is rejected, and otherwise wrong.
Judgement judge(const Utterance& gold, const Prediction& predicted);

/// Counts the judgements of the rows that are in scope.
class Scorer {
 public:
  void add(const Utterance& gold, const Utterance& predicted);
  /// Makes the counts those of all ranks together.
  void sum_over(Channel& channel);
  Scores scores() const;

 private:
  enum Count : uint8_t {
    kRows,
    kOutOfScope,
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

/// Counts what was rejected, and how far confidences are from accuracy.
class RejectionScorer {
 public:
  static constexpr const char* kRecall = "oos_recall";
  static constexpr const char* kFalseRejections = "false_rejections";
  static constexpr const char* kCalibrationError = "calibration_error";

  void add(const Utterance& gold, const Prediction& predicted);
  void sum_over(Channel& channel);
  std::vector<Scores::Metric> metrics() const;

 private:
  static constexpr size_t kBins = 10;
  /// In scope, then out of scope.
  std::array<int64_t, 2> rows_{};
  std::array<int64_t, 2> rejected_{};
  /// Of the rows in scope, by confidence: the confidences less the right intents, in fixed point.
  std::array<int64_t, kBins> excess_{};
};

}  // namespace modex
