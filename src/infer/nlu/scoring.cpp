#include "infer/nlu/scoring.h"

#include <algorithm>
#include <cmath>

#include "core/fixed_point.h"
#include "parallel/channel.h"
#include "text/out_of_scope.h"

namespace modex {
namespace {

double fraction(int64_t part, int64_t whole) {
  return whole == 0 ? Scores::kNotApplicable
                    : static_cast<double>(part) / static_cast<double>(whole);
}

// A model without calibration does not flag its own out-of-scope intent.
bool is_rejected(const Prediction& predicted) {
  return predicted.out_of_domain || is_out_of_scope(predicted.parse.intent);
}

}  // namespace

Judgement judge(const Utterance& gold, const Utterance& predicted) {
  const bool domain_right = predicted.domain == gold.domain;
  // Two domains may each have an intent of the same name.
  const bool intent_right = domain_right && predicted.intent == gold.intent;
  const bool exact = intent_right && predicted.slots == gold.slots;
  return {domain_right, intent_right, exact};
}

Judgement judge(const Utterance& gold, const Prediction& predicted) {
  if (!is_out_of_scope(gold.intent)) return judge(gold, predicted.parse);
  const bool right = is_rejected(predicted);
  return {right, right, right};
}

void Scorer::add(const Utterance& gold, const Utterance& predicted) {
  if (is_out_of_scope(gold.intent)) {
    ++counts_[kOutOfScope];
    return;
  }
  const auto [domain_right, intent_right, exact] = judge(gold, predicted);
  ++counts_[kRows];
  if (domain_right) ++counts_[kDomains];
  if (intent_right) ++counts_[kIntents];
  if (exact) ++counts_[kExact];
  counts_[kGoldSlots] += std::ssize(gold.slots);
  counts_[kPredictedSlots] += std::ssize(predicted.slots);
  for (const Slot& slot : predicted.slots)
    counts_[kRightSlots] += std::ranges::count(gold.slots, slot);
}

void Scorer::sum_over(Channel& channel) { channel.sum(counts_, "the evaluation's counts"); }

Scores Scorer::scores() const {
  const int64_t slots = counts_[kGoldSlots] + counts_[kPredictedSlots];
  return {counts_[kRows] + counts_[kOutOfScope],
          {{"exact_match", fraction(counts_[kExact], counts_[kRows])},
           {"intent_accuracy", fraction(counts_[kIntents], counts_[kRows])},
           {"slot_f1", fraction(2 * counts_[kRightSlots], slots)},
           {"domain_accuracy", fraction(counts_[kDomains], counts_[kRows])}}};
}

void RejectionScorer::add(const Utterance& gold, const Prediction& predicted) {
  const size_t kind = is_out_of_scope(gold.intent) ? 1 : 0;
  ++rows_.at(kind);
  if (is_rejected(predicted)) ++rejected_.at(kind);
  if (kind == 1) return;
  const double confidence = std::fmin(std::fmax(predicted.intent_confidence, 0), 1);
  excess_.at(std::min(static_cast<size_t>(confidence * kBins), kBins - 1)) +=
      to_fixed_point(confidence - (judge(gold, predicted).intent_right ? 1 : 0));
}

void RejectionScorer::sum_over(Channel& channel) {
  for (const std::span<int64_t> counts :
       {std::span<int64_t>(rows_), std::span<int64_t>(rejected_), std::span<int64_t>(excess_)})
    channel.sum(counts, "the rejections' counts");
}

std::vector<Scores::Metric> RejectionScorer::metrics() const {
  int64_t error = 0;
  for (const int64_t excess : excess_) error += std::abs(excess);
  return {{kRecall, fraction(rejected_[1], rows_[1])},
          {kFalseRejections, fraction(rejected_[0], rows_[0])},
          {kCalibrationError, fraction(error, rows_[0]) / kFixedPointOne}};
}

}  // namespace modex
