#include <array>
#include <map>
#include <set>

#include "data/nli/catalog.h"
#include "data/nli/generator.h"
#include "data/nli/groups.h"
#include "data/nli/signature.h"
#include "data/nli/synthetic.h"
#include "near_twins.h"
#include "nli_support.h"

namespace modex::nli_variants_test {
namespace {

using enum Split;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSubsetOf;
using Names = std::set<std::string>;

std::string nested(std::string_view outer, std::string_view inner) {
  return nest(Signature::of(outer), Signature::of(inner)).text();
}

TEST(Signatures, NestFromTheOutermostVerbInwards) {
  EXPECT_EQ(nested("+|-", "-|+"), "-|+") << "manage to fail";
  EXPECT_EQ(nested("-|+", "-|+"), "+|-") << "fail to forget";
  EXPECT_EQ(nested("+|o", "-|+"), "-|o") << "force to fail";
  EXPECT_EQ(nested("-|+", "o|-"), "-|o") << "fail to be able";
  EXPECT_EQ(nested("o|-", "-|+"), "o|+") << "be able to fail";
  EXPECT_EQ(nested("-|+", "o|+"), "+|o") << "fail to hesitate";
  EXPECT_EQ(nested("o|+", "-|+"), "o|-") << "hesitate to fail";
}

TEST(Signatures, NestingIsAssociativeAndHasAnIdentity) {
  const std::array all = {"+|+", "+|-", "+|o", "-|+", "-|-", "-|o", "o|+", "o|-", "o|o"};
  for (const std::string a : all) {
    EXPECT_EQ(nested("+|-", a), a);
    EXPECT_EQ(nested(a, "+|-"), a);
    EXPECT_EQ(nested("o|o", a), "o|o");
    EXPECT_EQ(nested(a, "o|o"), "o|o");
    for (const char* b : all) {
      for (const char* c : all) EXPECT_EQ(nested(nested(a, b), c), nested(a, nested(b, c)));
    }
  }
}

TEST(Generator, LabelsFollowTheOrderAndTheNegations) {
  const std::vector<Clause> clauses = {{"Ann", "leave", "left", ""}};
  std::map<std::string, Relation> labels;
  for (const Split split : kSplits) {
    for (const Pair& pair : generate_nested(clauses, split, 20000, Random(0))) {
      if (pair.hypothesis == "Ann will leave") labels[pair.premise] = pair.label;
    }
  }
  EXPECT_EQ(labels.at("Ann will fail to hesitate to leave"), Relation::kEntailment);
  EXPECT_EQ(labels.at("Ann will hesitate to fail to leave"), Relation::kNeutral);
  EXPECT_EQ(labels.at("Ann will manage to fail to leave"), Relation::kContradiction);
  EXPECT_EQ(labels.at("Ann will never manage to fail to leave"), Relation::kEntailment);
  EXPECT_EQ(labels.at("Ann will manage not to fail to leave"), Relation::kEntailment);
}

TEST(Groups, JoinSwappedRowsOtherTensesAndOtherConstructions) {
  const auto row = [](const char* premise, const char* hypothesis, const char* construction) {
    return PoolRow{{.premise = premise, .hypothesis = hypothesis, .construction = construction}};
  };
  const std::vector pool = {
      row("Ann missed her chance to take the train", "Bo sang", "miss chance"),
      row("Ann hasn't taken a train", "Ann has never been able to take a train", "be able"),
      row("Ann took the train", "Bo sang", "fail"),
      row("Bo, sent to bed, failed to take his train", "it rained", "fail"),
      row("Ann missed her chance to sing", "Ann took the train", "miss chance")};
  EXPECT_THAT(group_rows(pool), ElementsAre(0, 0, 0, 0, 4));
}

Names values(const std::vector<Pair>& pairs, std::string Pair::* field) {
  Names found;
  for (const Pair& pair : pairs) found.insert(pair.*field);
  return found;
}

/// The accuracy of the best answer for each two bags of words, chosen with the labels in sight.
double best_for_bags_of_words(const std::vector<Pair>& pairs) {
  const auto bag = [](const std::string& sentence) {
    const std::vector<std::string> words = sentence_words(sentence, UnspacedWords::kCharacters);
    return std::multiset(words.begin(), words.end());
  };
  std::map<std::array<std::multiset<std::string>, 2>, std::array<double, 3>> counts;
  for (const Pair& pair : pairs)
    ++counts[{bag(pair.premise), bag(pair.hypothesis)}].at(static_cast<size_t>(pair.label));
  double right = 0;
  for (const auto& [bags, by_label] : counts) right += std::ranges::max(by_label);
  return right / static_cast<double>(pairs.size());
}

/// The outer constructions of names such as "fail > dare", or the inner ones.
Names parts_of(const Names& nestings, bool outer) {
  Names parts;
  for (const std::string& name : nestings) {
    const size_t arrow = name.find(" > ");
    parts.insert(outer ? name.substr(0, arrow) : name.substr(arrow + 3));
  }
  return parts;
}

class DerivedVariants : public NliDataTest {
 protected:
  void check_all(const fs::path& source, size_t rows) {
    import(source);
    for (const std::string_view name : kVariantNames) {
      for (const Split split : kSplits)
        variants[name][split] = pairs(split, {named<Variant>(name)});
    }
    const auto& train = variants.at("joint")[kTrain];
    const auto& test = variants.at("joint")[kTest];
    EXPECT_EQ(train.size() + variants.at("joint")[kDev].size() + test.size(), rows);
    EXPECT_NEAR(static_cast<double>(test.size()) / static_cast<double>(rows), 0.1, 0.01);
    EXPECT_EQ(values(test, &Pair::construction), values(train, &Pair::construction));
    check_disjoint();
    check_mismatch(train);
    check_nested();
    EXPECT_GT(best_for_bags_of_words(test), 0.9) << "joint does not need the order";
    for (const std::string_view name : kVariantNames) {
      const NliView view{named<Variant>(name)};
      EXPECT_TRUE(NliStore(store, view).summary().derived);
      const double share = NearTwins(variants[name][kTrain]).share_of(variants[name][kTest]);
      RecordProperty(std::string(name) + "_near_twins", std::to_string(share));
      EXPECT_LT(share, 0.1) << name;
    }
  }

  void check_disjoint() const {
    const auto& train = variants.at("disjoint")[kTrain];
    const auto& test = variants.at("disjoint")[kTest];
    const Names trained = values(train, &Pair::construction);
    for (const std::string& name : values(test, &Pair::construction))
      EXPECT_FALSE(trained.contains(name)) << name;
    EXPECT_THAT(values(test, &Pair::signature), IsSubsetOf(values(train, &Pair::signature)));
    EXPECT_THAT(values(variants.at("disjoint")[kDev], &Pair::construction), IsSubsetOf(trained));
  }

  void check_mismatch(const std::vector<Pair>& joint) const {
    const auto& train = variants.at("mismatch")[kTrain];
    EXPECT_TRUE(variants.at("mismatch")[kDev] == variants.at("joint")[kDev]);
    EXPECT_TRUE(variants.at("mismatch")[kTest] == variants.at("joint")[kTest]);
    EXPECT_EQ(values(train, &Pair::signature), values(joint, &Pair::signature));
    EXPECT_EQ(values(train, &Pair::construction).size(),
              ((values(joint, &Pair::construction).size() * 2) + 1) / 3);
  }

  void check_nested() const {
    const auto& test = variants.at("nested")[kTest];
    for (const auto label : {Relation::kEntailment, Relation::kNeutral, Relation::kContradiction})
      EXPECT_GT(std::ranges::count(test, label, &Pair::label), test.size() / 4);
    EXPECT_EQ(values(test, &Pair::signature).size(), 7);

    const Names trained = values(variants.at("nested")[kTrain], &Pair::construction);
    Names seen;
    for (const Split split : kSplits) {
      const auto& rows = variants.at("nested")[split];
      EXPECT_LT(best_for_bags_of_words(rows), 0.7);
      const Names nestings = values(rows, &Pair::construction);
      for (const std::string& name : nestings) EXPECT_TRUE(seen.insert(name).second) << name;
      for (const bool outer : {false, true})
        EXPECT_THAT(parts_of(nestings, outer), IsSubsetOf(parts_of(trained, outer)));
    }
  }

  std::map<std::string_view, PerSplit<std::vector<Pair>>> variants;
};

TEST_F(DerivedVariants, OfTheBundledCorpus) { check_all(example_pairs(), 1500); }

TEST_F(DerivedVariants, OfTheRealCorpus) {
  const fs::path source = real_data_folder() / "implicatives";
  if (lacks_real_data(source)) GTEST_SKIP() << "there is no " << source;
  check_all(source, 44204);
}

TEST_F(DerivedVariants, TheCheckFindsATwin) {
  NearTwins twins({{"Ann did not fail to paint the old red boat by hand"}, {"Bo did not sing"}});
  EXPECT_EQ(twins.share_of({{"Ann did fail to paint the old red boat by hand"}, {"Ann sang"}}),
            0.5);
}

TEST_F(DerivedVariants, OneThatCannotBeMadeSaysWhy) {
  import(folder.write("a.jsonl", sci_row("Ann failed to go", "neutral", {{"verb", "fail"}})));
  EXPECT_THAT(view_error("disjoint"), HasSubstr("no signature has two constructions"));
  EXPECT_THAT(view_error("mismatch"), HasSubstr("no signature has two constructions"));
  EXPECT_THAT(view_error("nested"), HasSubstr("no premise in the train split"));
}

TEST_F(DerivedVariants, TheBundledCorpusIsWhatTheGeneratorWrites) {
  const fs::path file = folder / "a.jsonl";
  write_synthetic_corpus(file);
  EXPECT_THAT(input_error_of([&] { write_synthetic_corpus(file, {.seed = 1}); }),
              HasSubstr("a.jsonl exists"));
  EXPECT_TRUE(read_file(file) == read_file(example_pairs()));
}

}  // namespace
}  // namespace modex::nli_variants_test
