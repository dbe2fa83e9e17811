#include "infer/nlu/scoring.h"

#include "core/json.h"
#include "report/scores_format.h"
#include "support/files.h"

namespace modex::scoring_test {
namespace {

/// An utterance of eight-letter words, which most vocabularies split into several pieces.
Utterance tagged(const Json& tags) {
  Utterance utterance{.domain = "d", .intent = "i"};
  for (const std::string tag : tags) {
    const auto begin = static_cast<int32_t>(utterance.text.size());
    utterance.text += "qwzxkvjp ";
    if (tag.starts_with("B-")) utterance.slots.push_back({tag.substr(2), {begin, begin}});
    if (tag != "O") utterance.slots.back().range.end = begin + 8;
  }
  return utterance;
}

Json score(const Utterance& gold, const Utterance& predicted) {
  Scorer scorer;
  scorer.add(gold, predicted);
  return scores_to_json(scorer.scores());
}

TEST(Scoring, AgreesWithSeqeval) {
  const Json cases = read_json(reference_folder() / "small/seqeval.json");
  Scorer scorer;
  for (size_t i = 0; i < cases["gold"].size(); ++i)
    scorer.add(tagged(cases["gold"][i]), tagged(cases["predicted"][i]));
  const Json scores = scores_to_json(scorer.scores());
  EXPECT_EQ(scores["count"], 300);
  EXPECT_NEAR(scores["slot_f1"].get<double>(), cases["f1"].get<double>(), 1e-12);
  EXPECT_NEAR(scores["exact_match"].get<double>(), cases["exact"].get<double>(), 1e-12);
}

TEST(Scoring, AnOverLongSpanIsWrong) {
  const Json scores = score(tagged({"B-time", "O", "O"}), tagged({"B-time", "I-time", "O"}));
  EXPECT_EQ(scores["slot_f1"], 0);
  EXPECT_EQ(scores["exact_match"], 0);
  EXPECT_EQ(scores["intent_accuracy"], 1);
}

TEST(Scoring, ASlotInsideAWordMustBeFoundAsItWasLabelled) {
  const Utterance gold{"nach Bonns Mitte", "travel", "go", {{"city", {5, 9}}}};
  Utterance whole_word = gold;
  whole_word.slots[0].range.end = 10;
  EXPECT_EQ(score(gold, whole_word)["slot_f1"], 0);
  EXPECT_EQ(score(gold, whole_word)["exact_match"], 0);
  EXPECT_EQ(score(gold, gold)["slot_f1"], 1);
}

TEST(Scoring, SlotF1IsNotApplicableWithoutSlots) {
  EXPECT_TRUE(score(tagged({"O"}), tagged({"O"}))["slot_f1"].is_null());
  EXPECT_EQ(score(tagged({"O"}), tagged({"B-time"}))["slot_f1"], 0);
}

TEST(Scoring, AnIntentOfTheSameNameInAnotherDomainIsWrong) {
  const Json scores = score({"stop", "alarm", "cancel"}, {"stop", "music", "cancel"});
  EXPECT_EQ(scores["intent_accuracy"], 0);
  EXPECT_EQ(scores["domain_accuracy"], 0);
}

}  // namespace
}  // namespace modex::scoring_test
