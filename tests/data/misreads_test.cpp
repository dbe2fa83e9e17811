// Sources that could be read in more than one way.

#include <set>

#include "data/import_support.h"
#include "data/nli/import.h"
#include "data/service/nli_store.h"

namespace modex::misreads_test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Misreads : public ImportTest {
 protected:
  Utterance first_row(const std::string& content, const SourceOptions& options) {
    return import({folder.write("data", content)}, {.source = options})[Split::kTrain].at(0);
  }
  int64_t domains_of(const std::vector<std::string>& intents) {
    std::string rows = "text,intent\n";
    for (const std::string& intent : intents) rows += format_text("{0},{0}\n", intent);
    read(rows);
    return NluStore(store).summary().domains;
  }
};

TEST_F(Misreads, NoOtherCellStandsInForAConllToken) {
  EXPECT_THAT(error_for("# intent = buy\n1\ttwo\tbuy\tB-n\n2\t\tbuy\tO\n3\tbuy\tO\n\n"
                        "# intent = hi\n1\t\thi\tO\n\n"
                        "# intent = go\nto\tTO\tO\n\tNN\tO\n\n"
                        "# intent = go\nto O\nNew York B-city\n"),
              AllOf(HasSubstr(":3: the token is empty"), HasSubstr(":4: the line has 3 columns"),
                    HasSubstr(":7: the token is empty"), HasSubstr(":11: the token is empty"),
                    HasSubstr(":14: the line has 2 columns")));
  EXPECT_EQ(read("# intent = a\nto\t\tO\t\nNew York\tB-city\n")[0].text, "to New York");
  EXPECT_EQ(read("# intent = a\n1 CD B-n\ncake NN O\n")[0].text, "1 cake");
}

TEST_F(Misreads, TheFirstWordsOfPhrasesAreNoDomains) {
  EXPECT_EQ(domains_of({"card_lost", "card_new", "card_fee", "card_pin", "age_limit", "atm_help"}),
            1);
  EXPECT_EQ(domains_of({"card_lost", "card_new", "why_fee"}), 1);
  EXPECT_EQ(domains_of({"alarm_set", "alarm_query", "play_radio", "play_game", "news_query"}), 3);
}

TEST_F(Misreads, RealIntentsGiveTheirRealDomains) {
  const fs::path banking = real_data_folder() / "banking77/test.csv";
  const fs::path slurp = real_data_folder() / "massive/en-US.jsonl";
  if (lacks_real_data(banking) || lacks_real_data(slurp)) GTEST_SKIP() << "not in MODEX_DATA";
  import({banking});
  EXPECT_EQ(NluStore(store).summary().domains, 1);
  std::set<std::string> intents;
  std::ifstream lines(slurp);
  for (std::string line; std::getline(lines, line);) {
    const size_t begin = line.find('"', line.find(':', line.find("\"intent\""))) + 1;
    intents.insert(line.substr(begin, line.find('"', begin) - begin));
  }
  EXPECT_EQ(domains_of({intents.begin(), intents.end()}), 18);
}

TEST_F(Misreads, OffsetsAfterAnEmojiNeedTheirUnit) {
  const auto row = [](const std::string& span) {
    return R"({"text": "😀😀😀😀 go to Ålo now", "intent": "go", "slots": [)" + span + "]}";
  };
  const Slot town{"town", {11, 14}};
  EXPECT_THAT(error_for(row(R"([15, 18, "town"])")),
              AllOf(HasSubstr(":1:"), HasSubstr("--offsets utf-16")));
  for (const auto& [unit, span] :
       {std::pair(OffsetUnit::kCodePoints, R"([11, 14, "town"])"),
        std::pair(OffsetUnit::kUtf16, R"([15, 18, "town"])"),
        std::pair(OffsetUnit::kUtf8, R"([23, 27, "town"])"),
        std::pair(OffsetUnit::kAuto,
                  R"({"start": 11, "end": 14, "label": "town", "text": "Ålo"})")}) {
    EXPECT_THAT(first_row(row(span), {.offsets = unit}).slots, ElementsAre(town));
  }
  EXPECT_THAT(
      input_error_of([&] { first_row(row(R"([1, 8, "x"])"), {.offsets = OffsetUnit::kUtf16}); }),
      HasSubstr("cuts a character"));
  EXPECT_EQ(read(R"({"text": "Rio😀", "intent": "go", "slots": [[0, 3, "town"]]})").size(), 1);
}

TEST_F(Misreads, BrokenMarkupNamesNoSlotAndInlineSlotsAreCounted) {
  const std::string message = error_for(R"y(nlu:
- intent: go
  examples: |
    - to [Oslo]("town")
    - to [Oslo]({"entity": "town"})
    - 去[西安](town：西安市)
    - 去[西安]（town）
    - see [this](https://example.com)
    - to [Oslo](town:Oslo, Norway)
)y");
  for (int line = 4; line <= 8; ++line) EXPECT_THAT(message, HasSubstr(format_text(":{}: ", line)));
  EXPECT_THAT(message, Not(HasSubstr(":9: ")));
  read("text,intent\nhi,a\n[NOTE: call back] at [time : six],a\n");
  EXPECT_THAT(notes, HasSubstr("inline slot (2 times, first on line 3: [NOTE : call back])"));
}

TEST_F(Misreads, YamlMayNotCutOrJoinExamples) {
  const std::string start = "nlu:\n- intent: a\n  examples:\n";
  EXPECT_THAT(error_for(start + "  - é fine\n  - room #12\n  - hi\n    - ho\n  - text: seat #3\n"),
              AllOf(HasSubstr(":5: YAML cuts this example short or joins it to the next, and reads "
                              "'room'; write 'examples: |'"),
                    HasSubstr(":6: "), HasSubstr(":8: "), Not(HasSubstr(":4: "))));
  const std::vector<Utterance> rows = read(start + "  - 'room #12'\n  - a long\n    line in c#\n");
  EXPECT_EQ(rows.at(0).text, "room #12");
  EXPECT_EQ(rows.at(1).text, "a long line in c#");
}

TEST_F(Misreads, AnIntentIsNeitherAListNorANumberThatHasAName) {
  for (const char* rows :
       {"text,label,label_text\nhi,3,greet\n", "text,intent,intent_name\nhi,3,greet\n",
        "text,label,label_text\nhi,greet,Say hello\n",
        R"({"text": "hi", "label": 3, "label_name": "greet"})"}) {
    EXPECT_EQ(read(rows)[0].intent, "greet") << rows;
  }
  for (const std::string label :
       {R"("[{""start"": 0, ""end"": 2}]")", "['greet']", "[]", "O B-name"})
    EXPECT_THAT(error_for("text,label\nhi Bo," + label), HasSubstr(":2: the row has no intent"));
  EXPECT_THAT(error_for("text,label,label_text\nTotal,18,\n"), HasSubstr("its name is empty"));
  EXPECT_EQ(read("text,label\nhi,[none]\n")[0].intent, "[none]");
  EXPECT_EQ(read("text,label\nhi,3\n")[0].intent, "3");
}

TEST_F(Misreads, ColumnsMayBeNamed) {
  const SourceOptions named{.columns = {"Frage", "category"}};
  const Utterance expected{"hi", "default", "talk"};
  EXPECT_EQ(first_row("text,frage,intent,category\n1,hi,greet,talk\n", named), expected);
  EXPECT_EQ(first_row(R"({"Frage": "hi", "category": "talk"})", named), expected);
  EXPECT_THAT(error_for("frage,intent\nhi,greet\n"), HasSubstr("--columns text=NAME"));
  for (const char* rows : {"text,intent\nhi,greet\n", R"({"text": "hi", "intent": "greet"})"}) {
    EXPECT_THAT(input_error_of([&] { first_row(rows, {.columns = {"", "", "team"}}); }),
                HasSubstr("'team'"));
  }
}

TEST_F(Misreads, TheCacheFollowsHowASourceIsRead) {
  const fs::path source = folder.write("data", "text,other,intent\n\xB3\xB9ka,x,a\n");
  const auto text = [&](const SourceOptions& options) {
    return rows_in(nlu_store_for(source, {}, options))[Split::kTrain].at(0).text;
  };
  EXPECT_EQ(text({.encoding = "windows-1250"}), "łąka");
  EXPECT_EQ(text({.encoding = "windows-1252"}), "³¹ka");
  EXPECT_EQ(text({.encoding = "windows-1252", .columns = {"other"}}), "x");
  EXPECT_THAT(input_error_of([&] { text({}); }),
              AllOf(HasSubstr("data:2: "), HasSubstr("--encoding")));

  const fs::path pairs =
      folder.write("train.jsonl",
                   "{\"premise\": \"\xB3\xB9ka\", \"hypothesis\": \"b\", \"label\": \"neutral\"}");
  const NliStore opened(nli_store_for({.path = pairs, .source = {.encoding = "windows-1250"}}));
  opened.for_each(Split::kTrain, [](const Pair& pair) { EXPECT_EQ(pair.premise, "łąka"); });
  EXPECT_THAT(input_error_of([&] { nli_store_for({.path = pairs}); }), HasSubstr("--encoding"));
}

TEST_F(Misreads, ASourceGetsOnlyTheSplitsThatTrainingMade) {
  std::string rows = "text,intent\n";
  for (int i = 0; i < 40; ++i) rows += format_text("row {},a\n", i);
  const fs::path train = folder.write("train.csv", rows);
  const Rows trained = import({train, folder.write("test.csv", "text,intent\nx,a\n")}, {.seed = 5});
  const std::vector<Domain> known = {
      {.name = "default", .intents = {"a"}, .made_splits = NluStore(store).made_splits("default")}};
  EXPECT_THAT(rows_in(nlu_store_for(train, known)).values,
              ElementsAre(trained[Split::kTrain], trained[Split::kDev], testing::IsEmpty()));

  const fs::path first = folder / "first.h5";
  fs::rename(store, first);
  import({first});
  EXPECT_EQ(NluStore(store).made_splits("default").seed, 5);
  import({first, folder.write("data", "text,intent\ny,b\n")});
  EXPECT_FALSE(NluStore(store).made_splits("default").is_recorded());
}

}  // namespace
}  // namespace modex::misreads_test
