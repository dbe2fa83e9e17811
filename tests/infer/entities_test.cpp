#include "infer/nlu/entities.h"

#include <gmock/gmock.h>

#include <cmath>

#include "core/limits.h"
#include "text/slot_label.h"
#include "text/tags.h"
#include "text/unicode.h"
#include "text/words.h"

namespace modex::entities_test {
namespace {

using enum RuleKind;
using testing::ElementsAre;
using testing::IsEmpty;
using Names = std::vector<std::string>;

/// A word's likeliest tag and its probability, and its second. O takes the rest.
struct WordTags {
  std::string tag = "O";
  float probability = 1;
  std::string second = "O";
  float second_probability = 0;
};

Prediction answer_for(const std::string& text, const EntityRules& rules,
                      const std::map<size_t, WordTags>& tagged = {}) {
  const Names names = {"sum", "town[role=from]", "town[role=to]", "zip"};
  Names tags = {"O"};
  for (const std::string& name : names) tags.insert(tags.end(), {"B-" + name, "I-" + name});
  const std::vector<Range> words = split_words(decode_utf8(text));
  std::vector<float> scores;
  for (size_t word = 0; word < words.size(); ++word) {
    const WordTags given = tagged.contains(word) ? tagged.at(word) : WordTags{};
    for (const std::string& tag : tags) {
      float probability = tag == "O" ? 1 - given.probability - given.second_probability : 0;
      if (tag == given.tag) probability += given.probability;
      if (tag == given.second) probability += given.second_probability;
      scores.push_back(std::log(probability + 1e-9F));
    }
  }
  Prediction prediction{
      {text, "d", "i", slots_in_code_points(best_slots(scores, tags.size(), names), words)}};
  const Domain domain{.name = "d", .entity_rules = rules};
  EntityFinder({&domain, 1}).complete(prediction, {scores, tags.size(), names, words});
  return prediction;
}

Names entities_in(const Prediction& prediction) {
  Names shown;
  for (const auto& [name, range, value, role, group, confidence] : prediction.entities) {
    shown.push_back(format_text("{} {}-{} {} {:.2f}", SlotLabel{name, role, group}.name(),
                                range.begin, range.end, value, confidence));
  }
  return shown;
}

TEST(EntityFinding, ASlotIsAsSureAsItsLeastSureWordAndSynonymsGiveItsValue) {
  const EntityRules rules = {{kSynonym, "", "any", {"bad ems"}},
                             {kSynonym, "town", "Ems", {"Bad Ems"}},
                             {kSynonym, "", "10", {"ten"}}};
  EXPECT_THAT(
      entities_in(answer_for(
          "BAD  ems for ten", rules,
          {{0, {"B-town[role=to]", 0.9F}}, {1, {"I-town[role=to]", 0.7F}}, {3, {"B-sum", 0.6F}}})),
      ElementsAre("town[role=to] 0-8 Ems 0.70", "sum 13-16 10 0.60"));
}

TEST(EntityFinding, ALookupTakesTheLongestWholeWordsAndTheTagsChooseTheRole) {
  const EntityRules rules = {{kLookup, "town", "", {"Bad", "Bad Tölz", "Hof", "北京"}}};
  const Prediction answer = answer_for(
      "bad to\u0308lz Hofer", rules, {{0, {"B-town[role=to]", 0.03F, "B-town[role=from]", 0.01F}}});
  EXPECT_THAT(entities_in(answer), ElementsAre("town[role=to] 0-9 bad to\u0308lz 0.75"));
  EXPECT_THAT(answer.parse.slots, ElementsAre(Slot{"town[role=to]", {0, 9}}));
  EXPECT_THAT(entities_in(answer_for("去北京吧", rules)),
              ElementsAre("town[role=from] 1-3 北京 0.50"));
}

TEST(EntityFinding, AMatchYieldsOnlyToASureSlotThatCoversIt) {
  const EntityRules rules = {{kRegex, "zip", "", {R"(\d{5}( \d\d)?)"}}};
  EXPECT_THAT(entities_in(answer_for("é 10000", rules, {{1, {"B-sum", 0.9F}}})),
              ElementsAre("sum 2-7 10000 0.90"));
  EXPECT_THAT(entities_in(answer_for("é 10000", rules, {{1, {"B-sum", 0.7F}}})),
              ElementsAre("zip 2-7 10000 1.00"));
  EXPECT_THAT(entities_in(answer_for("é 10000 12", rules, {{1, {"B-sum", 0.9F}}})),
              ElementsAre("zip 2-10 10000 12 1.00"));
}

TEST(EntityFinding, AnEntityThatNoRowLabelsIsReturnedButNotScored) {
  const EntityRules rules = {{kRegex, "han", "", {R"([\u4e00-\u9fa5]*)"}},
                             {kRegex, "unit", "", {"KG"}}};
  const Prediction answer = answer_for("20kg 大米", rules, {{0, {"B-sum", 0.6F}}});
  EXPECT_THAT(entities_in(answer),
              ElementsAre("sum 0-4 20kg 0.60", "unit 2-4 kg 1.00", "han 5-7 大米 1.00"));
  EXPECT_THAT(answer.parse.slots, ElementsAre(Slot{"sum", {0, 4}}));
  EXPECT_THAT(answer_for("", rules).entities, IsEmpty());
}

TEST(EntityFinding, NeitherAPatternNorATextCanMakeItSlow) {
  const EntityRules rules = {{kRegex, "x", "", {"(a+)+b", "a*b|a"}}};
  EXPECT_THAT(answer_for(std::string(kLongestLine, 'a'), rules).entities, IsEmpty());
  EXPECT_EQ(answer_for(std::string(2000, 'a'), rules).entities.size(), 2000);
}

TEST(EntityFinding, AnUpdateReplacesOrJoinsOnlyTheRulesThatItNames) {
  const EntityRule zip{kRegex, "zip", "", {"1"}};
  const EntityRules before = {{kSynonym, "", "A", {"x", "y"}}, {kLookup, "t", "", {"p"}}, zip};
  const EntityRules given = {{kSynonym, "", "B", {"X"}}, {kLookup, "t", "", {"q"}}};
  const EntityRule rest{kSynonym, "", "A", {"y"}};
  EXPECT_EQ(updated_rules(before, given, false), (EntityRules{rest, given[0], given[1], zip}));
  EXPECT_EQ(updated_rules(before, given, true),
            (EntityRules{rest, given[0], {kLookup, "t", "", {"p", "q"}}, zip}));
  EXPECT_EQ(updated_rules(before, before, false), before);
}

TEST(EntityFinding, WordsAreCutAtTheAffixesOfSlotsUnlessThoseAreRare) {
  AffixTally tally;
  const auto add = [&](std::u32string_view text, Range range) {
    tally.add(text, split_words(text), std::vector<Slot>{{"s", range}});
  };
  add(U"부산으로 가", {0, 2});
  add(U"Atwork", {2, 6});
  const Affixes affixes = tally.affixes();
  EXPECT_EQ(affixes, (Affixes{{"at"}, {"으로"}}));
  const std::u32string text = U"at ATlas 집으로";
  EXPECT_THAT(affixes.cut(text, split_words(text)),
              ElementsAre(Range{0, 2}, Range{3, 5}, Range{5, 8}, Range{9, 10}, Range{10, 12}));
  for (int i = 0; i < 100; ++i) add(U"whole", {0, 5});
  EXPECT_TRUE(tally.affixes().empty());
}

}  // namespace
}  // namespace modex::entities_test
