#include "train/nlu/calibrate.h"

#include <gmock/gmock.h>

#include "core/random.h"
#include "infer/nlu/scoring.h"
#include "text/unicode.h"
#include "train/nlu/nonsense.h"

namespace modex::calibrate_test {
namespace {

/// A network whose log odds are twice what they should be.
std::vector<Evidence> overconfident(size_t count) {
  Random random(1);
  std::vector<Evidence> rows(count);
  for (Evidence& row : rows) {
    const double odds = (6 * random.uniform()) - 2;
    row = {.probability = static_cast<float>(logistic(2 * odds)),
           .similarity = static_cast<float>(0.4 + (0.4 * random.uniform())),
           .right = random.uniform() < logistic(odds)};
  }
  return rows;
}

TEST(Calibration, RecoversTheTrueOddsAndRejectsOneRowInForty) {
  std::vector<Evidence> rows = overconfident(20'000);
  const Calibration fit = fit_calibration(rows, {});
  EXPECT_NEAR(fit.slope, 0.5, 0.03);
  EXPECT_NEAR(fit.intercept, 0, 0.05);
  const auto is_rejected = [&](const Evidence& row) {
    return fit.confidence(row.probability, row.similarity) < fit.threshold;
  };
  EXPECT_EQ(std::ranges::count_if(rows, is_rejected), 500);
  EXPECT_TRUE(is_rejected({.probability = 1, .similarity = 0.2F}));
  Random(2).shuffle(rows);
  EXPECT_EQ(fit_calibration(rows, {}), fit);
}

TEST(Calibration, KeepsLikelyAnswersWhenDevIsAllRight) {
  const std::vector<Evidence> rows(500, {.probability = 0.9F, .right = true});
  const Calibration fit = fit_calibration(rows, {});
  EXPECT_EQ(fit.threshold, 0.8);
  EXPECT_GT(fit.confidence(0.9, 0), 0.98);
}

TEST(Calibration, WithoutDevGoesByTheTrainingRowsSimilarity) {
  const Calibration fit = fit_calibration({}, overconfident(50));
  EXPECT_NEAR(fit.confidence(0.7, 0.6), 0.7, 0.01);
  EXPECT_GT(fit.confidence(1, 0.4), fit.threshold);
  EXPECT_LT(fit.confidence(1, 0.1), fit.threshold);
}

TEST(Rejections, AreCountedApartForRowsInAndOutOfScope) {
  Scorer accuracy;
  RejectionScorer rejections;
  const auto add = [&](const char* gold, const char* answer, float confidence, bool rejected) {
    const Prediction predicted{
        .parse = {"t", "d", answer}, .intent_confidence = confidence, .out_of_domain = rejected};
    accuracy.add({"t", "d", gold}, predicted.parse);
    rejections.add({"t", "d", gold}, predicted);
  };
  add("a", "a", 0.75F, false);
  add("a", "a", 0.75F, false);
  add("a", "b", 0.75F, false);
  add("a", "a", 0.25F, true);
  add("oos", "a", 0.25F, true);
  add("out_of_scope", "a", 1, false);
  EXPECT_EQ(accuracy.scores().count, 6);
  EXPECT_EQ(accuracy.scores().metrics[0].value, 0.75);
  const std::vector<Scores::Metric> metrics = rejections.metrics();
  EXPECT_EQ(metrics[0].value, 0.5);
  EXPECT_EQ(metrics[1].value, 0.25);
  EXPECT_EQ(metrics[2].value, (0.25 + 0.75) / 4);
}

TEST(Nonsense, IsInTheScriptOfTheRowsAndHasNoDigits) {
  const std::vector<Utterance> rows = {{"Да 1234"}, {"нет, 5"}};
  const std::vector<Utterance> nonsense = make_nonsense(rows, 20, Random(1));
  ASSERT_EQ(nonsense.size(), 20);
  for (const Utterance& row : nonsense)
    EXPECT_THAT(
        decode_utf8(row.text),
        testing::Each(testing::AnyOfArray(std::vector{U'д', U'а', U'н', U'е', U'т', U' '})));
}

}  // namespace
}  // namespace modex::calibrate_test
