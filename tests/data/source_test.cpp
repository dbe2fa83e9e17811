#include "data/nlu/source.h"

#include <set>

#include "support/files.h"
#include "text/unicode.h"

namespace modex::source_test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

PerSplit<std::vector<Utterance>> read_all(const fs::path& file) {
  PerSplit<std::vector<Utterance>> rows;
  read_source_file(file, [&](Split split, const Utterance& row) { rows[split].push_back(row); });
  return rows;
}

class Source : public testing::Test {
 protected:
  std::vector<Utterance> read(const std::string& content, const std::string& name = "train.jsonl",
                              Split split = Split::kTrain) const {
    return read_all(folder.write(name, content))[split];
  }
  std::string error_for(const std::string& content) const {
    return input_error_of([&] { read(content, "rows.jsonl"); });
  }

  TemporaryFolder folder;
};

TEST_F(Source, MassiveSlotsAreAlignedToTheUnspacedText) {
  EXPECT_THAT(
      read(
          R"({"partition":"dev","scenario":"alarm","intent":"alarm_set","utt":"明早七点喊我","annot_utt":"[date : 明早] [time : 七点] 喊我"})",
          "zh.jsonl", Split::kDev),
      ElementsAre(
          Utterance{"明早七点喊我", "alarm", "alarm_set", {{"date", {0, 2}}, {"time", {2, 4}}}}));
}

TEST_F(Source, SlurpTakesItsSplitFromTheNameAndItsIntentFromScenarioAndAction) {
  const std::string rows =
      R"({"sentence":"mail Ana, at 5:30","sentence_annotation":"mail [person : ana], at [time : 5:30]","scenario":"email","action":"send","intent":"stale"})"
      "\n"
      R"({"sentence":"go to lisbon","sentence_annotation":"go to [place : lisboa city]","scenario":"map","action":"route"})";
  EXPECT_THAT(
      read(rows, "devel.jsonl", Split::kDev),
      ElementsAre(
          Utterance{
              "mail Ana, at 5:30", "email", "email_send", {{"person", {5, 8}}, {"time", {13, 17}}}},
          Utterance{"go to lisboa city", "map", "map_route", {{"place", {6, 17}}}}));
  EXPECT_THAT(error_for(rows), HasSubstr("not named train, dev or test"));
}

TEST_F(Source, AByteOrderMarkCrlfAndBlankLinesChangeNothing) {
  const std::string row = massive_row("at [time : nine]");
  const std::string windows = row.substr(0, row.size() - 1) + "\r\n";
  EXPECT_EQ(read("\xEF\xBB\xBF" + windows + "\r\n  \r\n" + windows), read(row + row));
}

TEST_F(Source, EveryBadRowIsReportedWithItsLine) {
  const std::string start =
      R"({"partition":"train","scenario":"a","intent":"b","utt":"at nine","annot_utt":)";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"{broken", "the line is not one JSON object"},
      {R"({"text":"x"})", "the field 'intent' is missing"},
      {R"({"utt":"x","annot_utt":"x"})", "the field 'scenario' is missing"},
      {R"({"utt":" ","scenario":"a"})", "the field 'utt' is empty"},
      {start + "7}", "the field 'annot_utt' must be a string"},
      {start + R"("at [time : nine"})", "the annotation's brackets do not pair up"},
      {start + R"("at [nine]"})", "[nine] is not of the form"},
      {start + R"("at [time : ten]"})", "the words of 'annot_utt' differ"},
      {start + R"("at nine","partition":"holdout"})", "the partition is 'holdout'"},
      {start + "\"caf\x81\"}", "the line is not UTF-8"}};
  std::string content = massive_row("fine");
  for (const auto& [row, problem] : cases) content += row + "\n";
  const std::string message = error_for(content + "x\ny\n");
  for (size_t i = 0; i < cases.size(); ++i)
    EXPECT_THAT(message, HasSubstr(format_text("rows.jsonl:{}: {}", i + 2, cases[i].second)));
  EXPECT_THAT(message, HasSubstr("rows.jsonl:13: "));
}

TEST_F(Source, UnreadableFilesSayWhy) {
  EXPECT_THAT(error_for("[\n{},\n{}]"), HasSubstr("not a JSON array"));
  EXPECT_THAT(error_for(""), HasSubstr("has no rows"));
  EXPECT_THAT(error_for("\xFF\xFE{"), HasSubstr("UTF-16"));
  EXPECT_THAT(input_error_of([&] { read_all(folder / "absent"); }),
              AllOf(HasSubstr("absent"), HasSubstr("No such file")));
}

TEST(RealData, MassiveHasItsPublishedSizes) {
  if (lacks_real_data(real_data_folder() / "massive"))
    GTEST_SKIP() << "MASSIVE is not in MODEX_DATA";
  for (const char* name : {"en-US.jsonl", "de-DE.jsonl", "zh-CN.jsonl"}) {
    const auto rows = read_all(real_data_folder() / "massive" / name);
    EXPECT_THAT(rows.values,
                ElementsAre(testing::SizeIs(11514), testing::SizeIs(2033), testing::SizeIs(2974)))
        << name;
    std::set<std::string> intents;
    for (const Utterance& row : rows[Split::kTrain]) intents.insert(row.intent);
    EXPECT_EQ(intents.size(), 60) << name;
  }
}

TEST(RealData, SlurpReadsInItsOwnLayout) {
  if (lacks_real_data(real_data_folder() / "slurp")) GTEST_SKIP() << "SLURP is not in MODEX_DATA";
  const std::vector<Utterance> rows =
      read_all(real_data_folder() / "slurp/devel.jsonl")[Split::kDev];
  EXPECT_EQ(rows.size(), 2033);
  for (const Utterance& row : rows) {
    EXPECT_TRUE(row.intent.starts_with(row.domain + "_"));
    for (const Slot& slot : row.slots)
      EXPECT_THAT(slice(row.text, slot.range), testing::MatchesRegex("[^ ](.*[^ ])?"));
  }
}

}  // namespace
}  // namespace modex::source_test
