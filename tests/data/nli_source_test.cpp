#include "data/nli/catalog.h"
#include "data/nlu/import.h"
#include "data/nlu/source.h"
#include "data/service/nlu_store.h"
#include "nli_support.h"

namespace modex::nli_source_test {
namespace {

using enum Split;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using NliSource = NliDataTest;

std::string spaced_words(std::string_view sentence) {
  std::string text;
  for (const std::string& word : sentence_words(sentence)) text += (text.empty() ? "" : " ") + word;
  return text;
}

TEST(SentenceWords, AreSpelledAsInGloVe) {
  for (const auto& [sentence, words] : std::vector<std::pair<std::string, std::string>>{
           {"He DIDN'T go.", "he did n't go ."},
           {"Obama’s dogs' bowls", "obama 's dogs ' bowls"},
           {"can't, won't, cannot", "ca n't , wo n't , can not"},
           {"I shouldn't've", "i should n't 've"},
           {"'stop' at 3:30 o'clock", "' stop ' at 3:30 o'clock"},
           {"$1,000.50 (well-known)", "$ 1,000.50 ( well - known )"},
           {"E\u0301COLE\u00a0Σ\tsoft\u00adly", "école σ softly"},
           {" \u200b\n", ""}}) {
    EXPECT_EQ(spaced_words(sentence), words);
    EXPECT_EQ(spaced_words(words), words) << "text that is already split stays as it is";
  }
}

TEST_F(NliSource, AReleasesSplitsAreKeptAsGiven) {
  for (const std::string name : {"train_joint", "dev_joint", "test_joint", "train_mismatch",
                                 "train_nested", "dev_nested", "test_nested"}) {
    folder.write("sci/ci_latest_" + name + ".json", sci_row("z " + name) + sci_row("a " + name));
  }
  folder.write("sci/source.json", "{\n}\n");
  import(folder / "sci");
  EXPECT_THAT(premises(kTrain), ElementsAre("z train_joint", "a train_joint"));
  EXPECT_THAT(premises(kTest, {kNested}), ElementsAre("z test_nested", "a test_nested"));
  EXPECT_THAT(premises(kTrain, {kMismatch}), ElementsAre("z train_mismatch", "a train_mismatch"));
  EXPECT_EQ(pairs(kDev, {kMismatch}), pairs(kDev));
  EXPECT_EQ(pairs(kTest, {kMismatch}), pairs(kTest));
  EXPECT_FALSE(NliStore(store, {kMismatch}).summary().derived);
  EXPECT_THAT(view_error("disjoint"), HasSubstr("ci_latest_train_disjoint.json"));
  EXPECT_THAT(view_error("other"), HasSubstr("joint, disjoint, mismatch, nested"));
}

TEST_F(NliSource, TheSplitComesFromTheRowOrElseTheFilesName) {
  import(folder.write("snli_1.0_dev.jsonl", "\xEF\xBB\xBF" + sci_row("a") + "\r\n" +
                                                sci_row("b", "-") +
                                                sci_row("c", " Permits", {{"split", "test"}})));
  EXPECT_THAT(pairs(kDev), ElementsAre(Pair{"a", "it rained", Relation::kEntailment}));
  EXPECT_THAT(pairs(kTest), ElementsAre(Pair{"c", "it rained", Relation::kNeutral}));
  EXPECT_EQ(read_nli_catalog(store).skipped, 1);
  EXPECT_THAT(NliStore(store).summary().first_unsigned,
              ElementsAre("", "snli_1.0_dev.jsonl:1", "snli_1.0_dev.jsonl:4"));
  EXPECT_THAT(view_error("nested"), HasSubstr("no row has a 'construction'"));
}

TEST_F(NliSource, TheSignatureIsFoundByNameByValueOrByTheGivenKey) {
  const auto read = [&](const Json& fields, const std::string& key = "") {
    import(folder.write("train.jsonl", sci_row("a", "neutral", fields)), key);
    return pairs(kTrain).at(0);
  };
  EXPECT_EQ(read({{"other", "+|-"}, {"Verb_Signature", "two-way"}}).signature, "two-way");
  EXPECT_EQ(read({{"date", "1/2"}, {"kind", ".9|-"}}).signature, ".9|-");
  EXPECT_EQ(read({{"signature", "+|-"}, {"class", 7}}, "class").signature, "7");
  EXPECT_EQ(read({{"signature", nullptr}}).signature, "");
  EXPECT_EQ(read({{"verb", "miss"}, {"construction", "miss chance"}}).construction, "miss chance");
  EXPECT_THAT(
      import_error(folder / "train.jsonl", "sig"),
      AllOf(HasSubstr("has the signature key 'sig'"), HasSubstr("construction, gold_label")));
}

TEST_F(NliSource, EveryBadRowIsNamedAndNothingIsWritten) {
  const std::string rows = sci_row("a") + sci_row("a", "maybe") + sci_row(" \u200b") + "{\n" +
                           R"({"premise": "a", "hypothesis": "b", "label": 0})" + "\n" +
                           R"({"premise": "a", "label": "entails"})" + "\n" +
                           sci_row("a", "neutral", {{"split", "final"}}) + "{}\n";
  EXPECT_THAT(import_error(folder.write("a.jsonl", rows)),
              AllOf(HasSubstr("a.jsonl:2: the label is 'maybe'"),
                    HasSubstr("a.jsonl:3: the field 'sentence1' is empty"),
                    HasSubstr("a.jsonl:4: the line is not one JSON object"),
                    HasSubstr("a.jsonl:5: the label is '0'"),
                    HasSubstr("a.jsonl:6: the field 'hypothesis' is missing"),
                    HasSubstr("a.jsonl:7: the split is 'final'"),
                    HasSubstr("a.jsonl:8: the row has neither")));
  EXPECT_THAT(import_error(folder.write("a.jsonl", sci_row("a", "-"))), HasSubstr("every row"));
  folder.write("a.jsonl", sci_row("a", "neutral", {{"split", "dev"}}) + sci_row("b"));
  EXPECT_THAT(import_error(folder / "a.jsonl"), HasSubstr("a.jsonl:2: the row has no split"));
  EXPECT_THAT(import_error(folder.write("b/notes.txt", "").parent_path()), HasSubstr("no .jsonl"));
  EXPECT_FALSE(fs::exists(store));
}

TEST_F(NliSource, PairsMayBeInATableWhoseColumnsMayBeNamed) {
  const Pair expected{"Cats nap, often.", "Pets rest.", Relation::kEntailment};
  for (const char* table :
       {"premise,hypothesis,label\n\"Cats nap, often.\",Pets rest.,entailment\n",
        "Our pairs\nGold Label\tSentence1\tsentence2\tsplit\nentails\tCats nap, often.\tPets "
        "rest.\t\n"}) {
    EXPECT_TRUE(holds_pairs(folder.write("tables/train.csv", table)));
    import(folder / "tables");
    EXPECT_THAT(pairs(kTrain), ElementsAre(expected));
  }
  const SourceOptions named{.columns = {"", "", "", "", "", "a", "b"}};
  for (const char* rows :
       {"A;B;label\nCats nap, often.;Pets rest.;entailment\n",
        R"({"a": "Cats nap, often.", "b": "Pets rest.", "gold_label": "entails"})"}) {
    store = nli_store_for({.path = folder.write("train", rows), .source = named});
    EXPECT_THAT(pairs(kTrain), ElementsAre(expected));
  }
  EXPECT_THAT(import_error(folder.write("a.csv", "premise,claim,label\na,b,neutral\n")),
              HasSubstr("--columns hypothesis=NAME"));
  EXPECT_THAT(
      import_error(folder.write("a.csv", "premise,hypothesis,label\na,b,1\na,b,c,neutral\n")),
      AllOf(HasSubstr(":2: the label is '1'"), HasSubstr(":3: the row has 4 cells")));
  EXPECT_THAT(import_error(folder.write("a.csv", "text,intent\na,b\n")),
              HasSubstr("holds utterances"));
}

TEST_F(NliSource, DataOfTheOtherTaskIsExplained) {
  const fs::path utterances = folder.write("a.jsonl", massive_row("hello"));
  const fs::path release = folder.write("sci/ci_latest_train_joint.json", sci_row("a"));
  import(release);
  const auto needs_nli = HasSubstr("holds sentence pairs; they need task: nli");
  for (const fs::path& path : {release, release.parent_path(), store}) {
    EXPECT_TRUE(holds_pairs(path));
    EXPECT_THAT(input_error_of([&] { const NluStore opened(nlu_store_for(path)); }), needs_nli);
  }
  EXPECT_THAT(input_error_of([&] { read_source_file(release, {}); }), needs_nli);
  EXPECT_THAT(input_error_of([] { nlu_store_for(DataConfig{.fetch = "sci"}); }), needs_nli);
  for (const fs::path& path : {utterances, nlu_store_for(utterances)}) {
    EXPECT_FALSE(holds_pairs(path));
    EXPECT_THAT(import_error(path), HasSubstr("holds utterances"));
    EXPECT_THAT(input_error_of([&] { const NliStore opened(nli_store_for({.path = path})); }),
                HasSubstr("holds utterances"));
  }
  EXPECT_FALSE(holds_pairs(folder / "absent"));
}

TEST_F(NliSource, RealSnliRowsAreSplitByPremise) {
  const fs::path sample = real_data_folder() / "snli/sample.jsonl";
  if (lacks_real_data(sample)) GTEST_SKIP() << "there is no " << sample;
  import(sample);
  const auto train = premises(kTrain);
  EXPECT_EQ(train.size() + pairs(kDev).size() + pairs(kTest).size(), 998);
  EXPECT_EQ(read_nli_catalog(store).skipped, 2);
  EXPECT_EQ(read_nli_catalog(store).source_signatures, 0);
  for (const std::string& premise : premises(kTest))
    EXPECT_EQ(std::ranges::count(train, premise), 0);
}

}  // namespace
}  // namespace modex::nli_source_test
