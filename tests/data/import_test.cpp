#include <map>
#include <set>

#include "data/import_support.h"
#include "data/nlu/inspection.h"

namespace modex::import_test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;

using Names = std::vector<std::string>;
using Placement = std::map<std::string, Split>;

/// Rows of a table whose last columns are `labels`.
std::string table_rows(const std::string& labels, int count, int first = 0) {
  std::string rows;
  for (int i = first; i < first + count; ++i) rows += format_text("\"{0} {1}\",{0}\n", labels, i);
  return rows;
}

class Import : public ImportTest {
 protected:
  fs::path table(const std::string& name, const Names& intents, int each = 1) const {
    std::string rows = "text,intent\n";
    for (const std::string& intent : intents) rows += table_rows(intent, each);
    return folder.write(name, rows);
  }
  static std::set<std::string> labels(const Rows& rows) {
    std::set<std::string> found;
    for (const auto& split : rows.values) {
      for (const Utterance& row : split) found.insert(row.domain + " " + row.intent);
    }
    return found;
  }
  Rows for_model(const fs::path& source, const std::vector<Domain>& known,
                 const SourceOptions& options = {}) {
    fs::path cached;
    listen_to([&] { cached = nlu_store_for(source, known, options); });
    return rows_in(cached);
  }
  Placement placement(const std::string& rows, int seed = 0, const std::string& name = "data") {
    const Rows read = import({folder.write(name, "text,intent,domain\n" + rows)}, {.seed = seed});
    Placement placed;
    for (const Split split : kSplits) {
      for (const Utterance& row : read[split]) placed[row.text] = split;
    }
    return placed;
  }
};

TEST_F(Import, DomainsComeFromFileNamesOrPrefixesThatLookLikeDomains) {
  table("bot/alarm_train.csv", {"set"});
  table("bot/music/nlu.csv", {"play"});
  table("bot/test.csv", {"play"});
  EXPECT_THAT(labels(import({folder / "bot"})), ElementsAre("alarm set", "music play"));
  EXPECT_THAT(notes, HasSubstr("the files' names: alarm, music"));
  EXPECT_THAT(labels(import({table("bank.csv", {"pay"})})), ElementsAre("bank pay"));
  EXPECT_THAT(labels(import({table("ours.csv", {"a_x", "a_y", "b_x", "b_y"})})),
              ElementsAre("a a_x", "a a_y", "b b_x", "b b_y"));
  EXPECT_THAT(notes, HasSubstr("the intents' prefixes: a, b"));
  for (const Names& intents : {Names{"check_balance", "check_human", "pay_cc"},
                               Names{"a_x", "a_y", "greet"}, Names{"a_x", "b_x", "c_x"}}) {
    EXPECT_THAT(labels(import({table("nlu_data-2.csv", intents)})),
                testing::Each(testing::StartsWith("default ")));
    EXPECT_THAT(notes, AllOf(HasSubstr("one was assumed"), HasSubstr("--domains")));
  }
}

TEST_F(Import, DomainsMayBeMappedOrForcedButAFieldWins) {
  const fs::path source = folder.write("nlu.csv", "text,intent,domain\n1,a_x,\n2,b,\n3,b,own\n");
  for (const char* mapping : {"one: [a_x]\ntwo: b\n", R"({"a_x": "one", "b": "two"})"}) {
    EXPECT_THAT(labels(import({source}, {folder.write("map", mapping)})),
                ElementsAre("one a_x", "own b", "two b"));
  }
  EXPECT_THAT(labels(import({source}, {"file"})), ElementsAre("nlu a_x", "nlu b", "own b"));
  EXPECT_THAT(labels(import({source}, {"prefix"})), ElementsAre("a a_x", "b b", "own b"));
  const auto refusal = [&](const char* mapping) {
    return input_error_of([&] { import({source}, {folder.write("map", mapping)}); });
  };
  EXPECT_THAT(refusal("one: [a_x]"), HasSubstr("no domain is given to the intents b"));
  EXPECT_THAT(refusal("one: [b]\ntwo: [b]"), HasSubstr("map:2: the intent 'b' is given to both"));
  EXPECT_THAT(input_error_of([&] { import({source}, {"files"}); }), HasSubstr("--domains takes"));
}

TEST_F(Import, ATeamsFileLandsWhereItDidInTheFolder) {
  const fs::path alarm =
      table("bot/alarm.csv", {"wake_up", "wake_later", "snooze_now", "snooze_x"}, 20);
  table("bot/music.csv", {"play"}, 20);
  Rows whole = for_model(folder / "bot", {});
  for (auto& rows : whole.values)
    std::erase_if(rows, [](const Utterance& row) { return row.domain != "alarm"; });
  const std::vector<Domain> known = {{"alarm", {"snooze_now", "stop", "wake_up"}},
                                     {"music", {"pause", "play", "stop"}}};
  EXPECT_EQ(for_model(alarm, known).values, whole.values);
  EXPECT_NE(for_model(alarm, {}).values, whole.values);
  EXPECT_EQ(for_model(alarm, known).values, whole.values);
  EXPECT_THAT(notes, HasSubstr("the file's name: alarm"));  // Also from the cache.

  const auto placed = [&](const std::string& name, const Names& intents) {
    return labels(for_model(table(name, intents), known));
  };
  EXPECT_THAT(placed("Music.csv", {"stop", "new"}), ElementsAre("music new", "music stop"));
  EXPECT_THAT(placed("x.csv", {"play", "alarm_new"}), ElementsAre("alarm alarm_new", "music play"));
  EXPECT_THAT(placed("trips.csv", {"a_x", "a_y", "b_x"}),
              ElementsAre("trips a_x", "trips a_y", "trips b_x"));
  EXPECT_THAT(input_error_of([&] { placed("x.csv", {"stop"}); }), HasSubstr("in alarm, music"));
  table("bot/timer.csv", {"pause"});
  EXPECT_THAT(labels(for_model(folder / "bot", known)), testing::Contains("timer pause"));
}

TEST_F(Import, AnUpdateAsksWhereNoRulePlacesAnIntent) {
  std::vector<Domain> known = {{"alarm", {"snooze", "wake"}}, {"weather", {"help", "rain"}}};
  const auto update = [&](const fs::path& source) {
    return labels(for_model(source, known, {.guesses_new_domains = false}));
  };
  const fs::path bank = table("bank.csv", {"help", "pay"});
  EXPECT_THAT(input_error_of([&] { update(bank); }),
              AllOf(HasSubstr("these intents belong to: pay."), HasSubstr("--domain"),
                    HasSubstr("alarm, weather")));
  EXPECT_THAT(update(table("bugs.csv", {"wake", "rain", "alarm_off"})),
              ElementsAre("alarm alarm_off", "alarm wake", "weather rain"));
  EXPECT_THAT(update(table("alarm/nlu.csv", {"wake", "help"})),
              ElementsAre("alarm help", "alarm wake"));
  EXPECT_THAT(update(table("all.csv", {"alarm_a", "weather_b", "taxi_c"})),
              ElementsAre("alarm alarm_a", "taxi taxi_c", "weather weather_b"));
  EXPECT_THAT(input_error_of([&] { update(table("alarm.csv", {"wake", "help", "rain"})); }),
              HasSubstr("also has all the intents of 'weather'"));
  table("bot/alarm.csv", {"wake"});
  table("bot/bank.csv", {"help"});
  EXPECT_THAT(update(folder / "bot"), ElementsAre("alarm wake", "bank help"));

  known.erase(known.begin());
  EXPECT_THAT(update(bank), ElementsAre("weather help", "weather pay"));
  EXPECT_THAT(input_error_of([&] { update(table("taxi.csv", {"hail"})); }), HasSubstr("--domain"));
}

TEST_F(Import, TheCacheFollowsPathsButNotAModelThatCannotMatter) {
  const fs::path named = folder.write("a.csv", "text,intent,domain\na,b,c\n");
  const std::vector<Domain> known = {{"other", {"b"}}};
  EXPECT_EQ(nlu_store_for(named, known), nlu_store_for(named));
  table("bot/one/nlu.csv", {"a"});
  EXPECT_THAT(labels(for_model(folder / "bot", {})), ElementsAre("one a"));
  fs::rename(folder / "bot/one", folder / "bot/two");
  EXPECT_THAT(labels(for_model(folder / "bot", {})), ElementsAre("two a"));
}

TEST_F(Import, AFileOfAModelsOwnIntentsIsNoNewDomain) {
  table("bot/alarm.csv", {"wake"});
  table("bot/more.csv", {"rain", "play"});
  const std::vector<Domain> known = {{"alarm", {"wake"}}, {"music", {"play"}}, {"sky", {"rain"}}};
  EXPECT_THAT(labels(for_model(folder / "bot", known)),
              ElementsAre("alarm wake", "music play", "sky rain"));
}

TEST_F(Import, MadeSplitsAreStratifiedAndKeepEveryIntentInTraining) {
  std::map<std::string, PerSplit<int>> sizes;
  for (const auto& [text, split] : placement(table_rows("big,a", 1000) + table_rows("ten,a", 10) +
                                             table_rows("one,a", 1) + table_rows("few,b", 5))) {
    ++sizes[text.substr(0, 3)][split];
  }
  EXPECT_NEAR(sizes["big"][Split::kDev], 100, 10);
  EXPECT_NEAR(sizes["big"][Split::kTest], 100, 10);
  EXPECT_THAT(sizes["ten"].values, ElementsAre(8, 1, 1));
  EXPECT_THAT(sizes["one"].values, ElementsAre(1, 0, 0));
  EXPECT_THAT(sizes["few"].values, ElementsAre(3, 1, 1));

  std::string twice = "text,intent\n";
  for (int i = 0; i < 50; ++i)
    twice += format_text("hi {0},a\nHi  {0},b{0}\nho {0},c\nho {0},c\n", i);
  read(twice);
  const DataReport report = inspect_store(store);
  for (const DataFinding& finding : report.findings) {
    if (finding.name.ends_with("overlap") || finding.name == "untrained_labels") {
      EXPECT_EQ(finding.count, 0) << finding.name;
    }
  }
  EXPECT_GT(report.intents.at("default").at("c")[Split::kTest], 0);
}

TEST_F(Import, MadeSplitsFollowOnlyTheSeedAndTheDomainsOwnTexts) {
  const std::string ours = table_rows("x,a", 60);
  const Placement first = placement(ours);
  EXPECT_NE(placement(ours, 1), first);
  const std::string reordered =
      table_rows("x,a", 30, 30) + table_rows("x,b", 40) + table_rows("x,a", 30);
  EXPECT_THAT(placement(reordered, 0, "other.csv"), testing::IsSupersetOf(first));
  for (int added = 60; added < 70; ++added) {
    const Placement edited = placement(ours + table_rows("x,a", 1, added));
    const auto moved = [&](const auto& row) { return edited.at(row.first) != row.second; };
    EXPECT_LE(std::ranges::count_if(first, moved), 2);
  }
}

TEST_F(Import, OnlyMissingSplitsAreMade) {
  const auto sizes = [](size_t train, size_t dev, size_t test) {
    return ElementsAre(SizeIs(train), SizeIs(dev), SizeIs(test));
  };
  const fs::path train = table("train.csv", {"a"}, 20);
  const fs::path test = folder.write("test.csv", "text,intent\n" + table_rows("a", 7, 20));
  EXPECT_THAT(import({train}).values, sizes(16, 2, 2));
  EXPECT_THAT(import({test}).values, sizes(0, 0, 7));
  EXPECT_THAT(import({train, test}).values, sizes(18, 2, 7));
  const std::string marked = "text,intent,domain,split\n" + table_rows("a,x,train", 20);
  EXPECT_THAT(import({folder.write("data", marked)}).values, sizes(20, 0, 0));
  EXPECT_THAT(import({folder.write("data", marked + "1,b,y,dev\n2,b,y,test\n")}).values,
              sizes(20, 1, 1));
}

TEST_F(Import, InspectionFindsWhatWouldHurtAModel) {
  std::string rows = "text,intent,split,slots\n" + table_rows("a,train,", 10);
  rows += "Hello,a,train,\nhello,A,test,\nbye,c,train,\nbye,c,dev,\n";
  rows += R"(at nine,a,train,"[[0, 1, ""s""], [2, 7, ""s""]]")"
          "\n";
  rows += std::string(65, '?') + ",a,train,\n";
  const auto counts = [](const DataReport& report) {
    std::map<std::string, int64_t> found;
    for (const DataFinding& finding : report.findings) found[finding.name] = finding.count;
    return found;
  };
  std::map<std::string, int64_t> expected = {
      {"rare_intents", 1}, {"rare_slots", 1},         {"untrained_labels", 1},  {"conflicts", 1},
      {"broken_spans", 2}, {"train_test_overlap", 1}, {"train_dev_overlap", 1}, {"over_long", 1},
      {"bad_rows", 0},     {"similar_labels", 1}};
  read(rows);
  const DataReport report = inspect_store(store);
  EXPECT_EQ(counts(report), expected);
  EXPECT_EQ(report.warnings(), 9);
  EXPECT_THAT(report.intents.at("default").at("c").values, ElementsAre(1, 1, 0));

  const DataReport bad = inspect_bad_source(folder.write("data", rows + "x\ny\n"));
  expected["bad_rows"] = 2;
  EXPECT_EQ(counts(bad), expected);
  EXPECT_THAT(bad.findings.back().examples, ElementsAre(HasSubstr(":18:"), HasSubstr(":19:")));
}

TEST_F(Import, RealSnipsAndRasaFilesNeedNoConversion) {
  if (lacks_real_data(real_data_folder() / "snips")) GTEST_SKIP() << "SNIPS is not in MODEX_DATA";
  EXPECT_THAT(import({real_data_folder() / "snips"}).values,
              ElementsAre(SizeIs(13084), SizeIs(700), SizeIs(700)));
  NluSummary summary = NluStore(store).summary();
  EXPECT_EQ(std::tuple(summary.domains, summary.intents, summary.slots), std::tuple(1, 7, 39));
  const Rows rasa = import({real_data_folder() / "rasa"});
  EXPECT_EQ(rasa[Split::kTrain].size() + rasa[Split::kDev].size() + rasa[Split::kTest].size(), 578);
  summary = NluStore(store).summary();
  EXPECT_EQ(std::pair(summary.domains, summary.intents), std::pair(1L, 17L));
}

}  // namespace
}  // namespace modex::import_test
