// The files of other trainers and of annotation tools.

#include <set>

#include "core/json.h"
#include "core/limits.h"
#include "data/import_support.h"
#include "text/unicode.h"

namespace modex::bot_formats_test {
namespace {

using enum RuleKind;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::SizeIs;

constexpr const char* kYaml = R"(nlu:
- intent: hail
  examples: |
    - good day
    -
- intent: ride
  examples: |
    - from [Köln]{"entity": "town", "role": "from", "group": 1} to [HH](town:Hamburg)
- synonym: Berlin
  examples: |
    - BER
- lookup: town
  examples:
  - Bad Ems
  -
  - Aachen
- regex: seat
  examples: |
    - \d+[a-f]
)";

constexpr const char* kMarkdown = R"(<!-- Our bot,
## intent:gone
in two lines -->
## intent:hail
* good day <!-- polite -->
-

## intent: ride
- from [Köln]{"entity": "town", "role": "from", "group": "1"} to [HH](town:Hamburg)

## synonym:Berlin
+ BER
## lookup:town
- Bad Ems
- Aachen
## regex:seat
- \d+[a-f]
)";

constexpr const char* kJson = R"({"rasa_nlu_data": {
  "regex_features": [{"name": "seat", "pattern": "\\d+[a-f]"}],
  "lookup_tables": [{"name": "town", "elements": ["Bad Ems", "Aachen"]}],
  "entity_synonyms": [{"value": "Berlin", "synonyms": ["BER"]}],
  "common_examples": [
    {"text": "good day", "intent": "hail"},
    {"text": "from Köln to HH", "intent": "ride", "entities": [
      {"start": 5, "end": 9, "value": "Köln", "entity": "town", "role": "from", "group": "1"},
      {"start": 13, "end": 15, "value": "Hamburg", "entity": "town"}]}]}}
)";

std::vector<Utterance> bot_rows() {
  return {{"good day", "default", "hail"},
          {"from Köln to HH",
           "default",
           "ride",
           {{"town[role=from][group=1]", {5, 9}}, {"town", {13, 15}}}}};
}

EntityRules bot_rules() {
  return {{kSynonym, "", "Berlin", {"BER"}},
          {kSynonym, "town", "Hamburg", {"HH"}},
          {kLookup, "town", "", {"Aachen", "Bad Ems"}},
          {kRegex, "seat", "", {R"(\d+[a-f])"}}};
}

class BotFormats : public ImportTest {
 protected:
  EntityRules rules(const std::string& domain = "default") const {
    return NluStore(store).entity_rules()[domain];
  }
};

TEST_F(BotFormats, RasasThreeFormatsGiveTheSameRowsAndRules) {
  for (const std::string& bot : {std::string(kYaml), std::string(kMarkdown), std::string(kJson),
                                 Json::parse(kJson).dump(), Json::parse(kJson).dump(2)}) {
    EXPECT_EQ(read(bot), bot_rows()) << bot;
    EXPECT_EQ(rules(), bot_rules()) << bot;
  }
}

TEST_F(BotFormats, AStoreOfVersion2OpensAndMergesWithItsRules) {
  const fs::path fixture = source_folder() / "tests/fixtures/store-2/store.h5";
  EXPECT_EQ(import({fixture})[Split::kTrain], bot_rows());
  EXPECT_EQ(rules(), bot_rules());
  EXPECT_EQ(NluStore(store).summary().fingerprint, NluStore(fixture).summary().fingerprint);
}

TEST_F(BotFormats, OnlyRulesChangeAStoresFingerprint) {
  const fs::path fixture = source_folder() / "tests/fixtures/version-1/store.h5";
  import({fixture});
  const std::string before = NluStore(fixture).summary().fingerprint;
  EXPECT_EQ(NluStore(store).summary().fingerprint, before);
  import({fixture, folder.write("more.md", "## lookup:time\n- dusk\n")});
  EXPECT_NE(NluStore(store).summary().fingerprint, before);
}

TEST_F(BotFormats, ABotsOtherFilesAreNamedAndNotRead) {
  folder.write("bot/data/nlu.md", kMarkdown);
  folder.write("bot/data/stories.md", "## happy path\n* hail\n  - utter_hail\n");
  folder.write("bot/README.md", "Write:\n```\n## intent:a\n- b\n```\n");
  folder.write("bot/actions/menu.csv", "intent,title\nhail,Hello\n");
  folder.write("bot/results/errors.json",
               R"([{"text": "a", "intent": "b", "intent_prediction": 1}])");
  folder.write("bot/tsconfig.json", "{\n  // comment\n}\n");
  EXPECT_EQ(import({folder / "bot"})[Split::kTrain], bot_rows());
  for (const char* file : {"stories.md", "README.md", "errors.json", "tsconfig.json"})
    EXPECT_THAT(notes, HasSubstr(file));
  EXPECT_THAT(notes, HasSubstr("warning: no rows were recognised in actions/menu.csv"));

  folder.write("bot/actions/rows.csv", "text,intent\nhi,hail\n");
  folder.write("bot/data/cut.json", std::string(kJson).substr(0, 300));
  EXPECT_THAT(input_error_of([&] { import({folder / "bot"}); }),
              AllOf(HasSubstr("menu.csv:1: the header has no column 'text'"),
                    HasSubstr("cut.json:7: the JSON cannot be read")));
}

TEST_F(BotFormats, BadLinesOfMarkdownAreNamed) {
  const std::string message = error_for(
      "- stray\n## intent:a\n- fine\nno dash\n- [x](y\n## story\n- other\n## regex:r\n"
      "- (?<=a)b\n## intent:\n<!-- open\n");
  for (const char* problem :
       {":1: the example has no heading", ":4: the example must start", ":5: the parenthesis",
        ":6: the heading must be", ":9: RE2 cannot use the regex 'r'",
        ":10: the intent has no name", ":11: the comment is not closed"}) {
    EXPECT_THAT(message, HasSubstr(problem));
  }
  EXPECT_THAT(message, Not(HasSubstr(":7:")));
  read("## intent:a\n- hi\n## lookup:name\ndata/names.txt\n");
  EXPECT_THAT(notes, HasSubstr("a lookup names a file, which is not read"));
}

TEST_F(BotFormats, JsonArraysAreReadWithTheirLines) {
  const std::vector<Utterance> rows = {{"hi", "default", "a"}, {"bye", "default", "b"}};
  const std::string array =
      "[{\"text\": \"hi\", \"intent\": \"a\"},\n{\"text\": \"bye\", \"intent\": \"b\"}\n]";
  EXPECT_EQ(read(array), rows);
  EXPECT_EQ(read(Json::parse(array).dump(1)), rows);
  EXPECT_THAT(error_for("\n[\n{\"text\": \"]\\\"\",\n \"intent\": \"a\"},\n{\"text\": \"b\"},\n7]"),
              AllOf(HasSubstr(":5: the field 'intent' is missing"),
                    HasSubstr(":6: the row is not a JSON object"), Not(HasSubstr(":3:"))));
  EXPECT_THAT(error_for(R"([{"text": "a", "intent": "b"}, {"text": "c"}])"),
              HasSubstr(":1: item 2: the field 'intent'"));
  EXPECT_THAT(error_for("[\n{},\n{,}]"), HasSubstr(":3: the JSON cannot be read"));
  EXPECT_THAT(error_for("// ours\n[\n]", "a.json"), HasSubstr(":1: the JSON cannot be read"));
  EXPECT_THAT(error_for("{\n\"rows\": []}"), HasSubstr("Its fields are: rows"));
  EXPECT_THAT(import({folder.write("data", R"({"train": [["hi", "a"]], "oos_val": [["bye", "b"]],
                                               "test": [{"text": "hi", "intent": "a"}]})")})
                  .values,
              ElementsAre(ElementsAre(rows[0]), ElementsAre(rows[1]), ElementsAre(rows[0])));
}

TEST_F(BotFormats, AJsonFileMayBeOneLongLineButARowMayNot) {
  const std::string row = Json{{"text", std::string(1000, 'a')}, {"intent", "b"}}.dump();
  std::string array = "[" + row;
  for (int i = 0; i < 1100; ++i) array += "," + row;
  EXPECT_THAT(read(array + "]"), SizeIs(1101));
  const std::string large = Json{{"text", std::string(kLongestLine, 'a')}, {"intent", "b"}}.dump();
  EXPECT_THAT(error_for("[" + large + "]"), HasSubstr("the row is longer than the limit"));
  EXPECT_THAT(error_for(large, "a.jsonl"), HasSubstr("the line is longer than the limit"));
  EXPECT_THAT(error_for(std::string(100, '[') + std::string(100, ']')), HasSubstr("the nesting"));
}

TEST_F(BotFormats, LuisGivesItsInnermostEntitiesListsAndRegexes) {
  EXPECT_THAT(read(R"({"luis_schema_version": "7.0.0", "prebuiltEntities": [{"name": "number"}],
    "closedLists": [{"name": "size", "subLists": [{"canonicalForm": "large", "list": ["big"]}]}],
    "regex_entities": [{"name": "code", "regexPattern": "k[0-9]+"}],
    "utterances": [
      {"text": "two teas to Ulm", "intent": "order", "entities": [
        {"entity": "item", "startPos": 0, "endPos": 7, "children": [
          {"entity": "count", "startPos": 0, "endPos": 2, "children": []}]},
        {"entity": "town", "role": "to", "startPos": 12, "endPos": 14}]},
      {"text": "one bun", "intent": "bake", "entities": [
        {"entity": "whole", "startPos": 0, "endPos": 6},
        {"entity": "food", "startPos": 4, "endPos": 6}]}]})"),
              ElementsAre(Utterance{"two teas to Ulm",
                                    "default",
                                    "order",
                                    {{"item::count", {0, 3}}, {"town[role=to]", {12, 15}}}},
                          Utterance{"one bun", "default", "bake", {{"food", {4, 7}}}}));
  EXPECT_EQ(rules(), (EntityRules{{kSynonym, "size", "large", {"big", "large"}},
                                  {kLookup, "size", "", {"big", "large"}},
                                  {kRegex, "code", "", {"k[0-9]+"}}}));
  EXPECT_THAT(notes, AllOf(HasSubstr("prebuiltEntities"), HasSubstr("another within it")));
  EXPECT_THAT(error_for("{\"luis_schema_version\": \"3\", \"utterances\": [\n{\"text\": \"a\"}]}"),
              AllOf(HasSubstr(":2: "), HasSubstr("'intent'")));
}

TEST_F(BotFormats, CluCountsUtf16AndGivesItsTestRows) {
  const Rows rows = import({folder.write("data", R"({"projectFileVersion": "2023-04-01",
    "stringIndexType": "Utf16CodeUnit", "assets": {
    "entities": [{"category": "town", "prebuilts": [{"category": "Geography.Location"}],
      "list": {"sublists": [{"listKey": "Ulm", "synonyms": [{"values": ["UL"]}]}]},
      "regex": {"expressions": [{"regexPattern": "bad \\w+"}]}}],
    "utterances": [
      {"text": "🚀 to Ulm", "intent": "go", "dataset": "Train",
       "entities": [{"category": "town", "offset": 6, "length": 3}]},
      {"text": "away", "intent": "go", "dataset": "Test"}]}})")});
  EXPECT_THAT(rows[Split::kTrain],
              ElementsAre(Utterance{"🚀 to Ulm", "default", "go", {{"town", {5, 8}}}}));
  EXPECT_THAT(rows[Split::kTest], ElementsAre(Utterance{"away", "default", "go"}));
  EXPECT_EQ(rules(), (EntityRules{{kSynonym, "town", "Ulm", {"UL"}},
                                  {kLookup, "town", "", {"UL"}},
                                  {kRegex, "town", "", {R"(bad \w+)"}}}));
  EXPECT_THAT(notes, HasSubstr("prebuilt"));
}

TEST_F(BotFormats, AValueIsASynonymUnlessTheOffsetsMissIt) {
  const auto row = [](const std::string& text, int start, int end, const std::string& value) {
    const Json span = {{"entity", "e"}, {"start", start}, {"end", end}, {"value", value}};
    return Json{{"text", text}, {"intent", "a"}, {"entities", {span}}}.dump();
  };
  for (const auto& [text, end, value] :
       {std::tuple("LA now", 2, "Los Angeles"), std::tuple("IRMAK için", 5, "ırmak"),
        std::tuple("red wine", 8, "red"), std::tuple("서울에서", 2, "Seoul")}) {
    EXPECT_THAT(read(row(text, 0, end, value))[0].slots, ElementsAre(Slot{"e", {0, end}}));
    EXPECT_EQ(rules(), (EntityRules{{kSynonym, "e", value, {slice(text, {0, end})}}}));
  }
  for (const std::string& wrong :
       {row("to Graz", 3, 6, "Graz"), row("to Ulm now", 7, 10, "Ulm"), row("去北京", 1, 2, "北京"),
        row("to LA now", 3, 6, "Los Angeles")})
    EXPECT_THAT(error_for(wrong), HasSubstr("offsets count code points")) << wrong;
  EXPECT_THAT(error_for(row("🚀 LA", 2, 4, "Los Angeles")), HasSubstr("--offsets utf-16"));
}

TEST_F(BotFormats, AnnotationToolsNeedNoConversion) {
  const Utterance plain{"ring at six", "default", "wake"};
  Utterance tagged = plain;
  tagged.slots = {{"hour", {8, 11}}};
  EXPECT_EQ(read(R"({"id": 4, "text": "ring at six", "label": ["wake"]})")[0], plain);
  EXPECT_EQ(read(R"({"text": "ring at six", "label": "wake", "entities": [)"
                 R"({"label": "hour", "start_offset": 8, "end_offset": 11}]})")[0],
            tagged);
  EXPECT_EQ(
      read("text,intent,entities\nring at six,wake,"
           R"("[{""start"": 8, ""end"": 11, ""text"": ""six"", ""labels"": [""hour""]}]")")[0],
      tagged);
  EXPECT_EQ(import({folder.write("data", "prompt,intent\nring at six,wake\n")},
                   {.source = {.columns = {"prompt"}}})[Split::kTrain][0],
            plain);
  EXPECT_THAT(error_for(R"({"text": "a", "label": ["b", "c"]})"), HasSubstr("must be one string"));
}

TEST_F(BotFormats, AColumnWithoutANameIsNoStrayComma) {
  EXPECT_THAT(read("text,intent,\nhi,a,\nbye,b,ask Kim\n"), SizeIs(2));
  EXPECT_THAT(notes, HasSubstr("ignored column 3, which has no name (line 3: ask Kim)"));
  for (const char* rows :
       {"text,intent,\nhi,a,\nwell, bye,b,\n", "text,intent,\nhi,a\nwell, bye,b\n"})
    EXPECT_THAT(error_for(rows), HasSubstr(":3: the row has 3 cells"));
}

TEST_F(BotFormats, TokenFilesMayLackTagsOrEndInTheirIntent) {
  folder.write("plain/seq.in", "good  day\nso long\n");
  folder.write("plain/label", "hail\npart\n");
  EXPECT_THAT(import({folder / "plain"})[Split::kTrain],
              ElementsAre(Utterance{"good day", "default", "hail"},
                          Utterance{"so long", "default", "part"}));
  EXPECT_THAT(notes, HasSubstr("no seq.out"));
  EXPECT_THAT(read("six B-n\nbuns O\nbake\n\nhi O\nhail"),
              ElementsAre(Utterance{"six buns", "default", "bake", {{"n", {0, 3}}}},
                          Utterance{"hi", "default", "hail"}));
  EXPECT_THAT(error_for("six B-n\nhot\nbuns O\nnow O\nbake\n"), HasSubstr(":2: the line must"));
}

TEST_F(BotFormats, RulesGoToTheDomainsThatUseThem) {
  folder.write("bot/rail.md",
               "## intent:ride\n- to [Ulm](town)\n## lookup:town\n- Hof\n## synonym:x\n- y\n"
               "## regex:ride\n- rid.*\n");
  folder.write("bot/sky.md", "## intent:rain\n- in [Ulm](town) [now](day)\n");
  folder.write("bot/shared.md", "## lookup:day\n- today\n## regex:code\n- k\\d\n");
  import({folder / "bot"});
  const EntityRule code{kRegex, "code", "", {R"(k\d)"}};
  EXPECT_EQ(rules("rail"),
            (EntityRules{{kSynonym, "", "x", {"y"}}, {kLookup, "town", "", {"Hof"}}, code}));
  EXPECT_EQ(rules("sky"), (EntityRules{{kLookup, "day", "", {"today"}}, code}));
  EXPECT_THAT(notes, HasSubstr("the regex 'ride', which is named for an intent"));
  EXPECT_THAT(input_error_of([&] { import({folder / "bot/shared.md"}); }), HasSubstr("need rows"));
}

TEST_F(BotFormats, RulesThatContradictAreWarnedOfAndTheirSizeIsBounded) {
  read("## intent:a\n- may [May](name:M)\n- [may](name:N) go\n## lookup:name\n- May\n");
  EXPECT_THAT(notes, AllOf(HasSubstr("'may' is 'M' and not 'N'"),
                           HasSubstr("finds 'name' in 1 place that the rows do not label")));
  EXPECT_THAT(error_for("## lookup:a\n- " + std::string(kLongestLabel + 1, 'x')),
              HasSubstr(":2: the phrase"));
  std::string regexes = "## regex:a\n";
  for (size_t i = 0; i < kMostRegexes + 9; ++i) regexes += format_text("- {}\n", i);
  EXPECT_THAT(error_for(regexes),
              AllOf(HasSubstr(":1002: there are more regexes"), Not(HasSubstr("\n"))));
}

TEST_F(BotFormats, ARealLuisExportGivesEverySpanItsValue) {
  const fs::path app = real_data_folder() / "luis/app.json";
  if (lacks_real_data(app)) GTEST_SKIP() << "there is no " << app;
  std::multiset<std::pair<std::string, std::string>> given;
  const Json json = read_json(app);
  for (const Json& row : json.at("utterances")) {
    for (const Json& span : row.at("entities")) given.emplace(span.at("entity"), span.at("value"));
  }
  size_t rows = 0;
  decltype(given) found;
  const Rows imported = import({app});
  for (const auto& split : imported.values) {
    rows += split.size();
    for (const Utterance& row : split) {
      for (const auto& [name, range] : row.slots) found.emplace(name, slice(row.text, range));
    }
  }
  EXPECT_EQ(rows, 248);
  EXPECT_THAT(found, SizeIs(226));
  EXPECT_EQ(found, given);
}

TEST_F(BotFormats, Clinc150NeedsNoConversion) {
  const fs::path clinc = real_data_folder() / "clinc150";
  if (lacks_real_data(clinc)) GTEST_SKIP() << "there is no " << clinc;
  EXPECT_THAT(import({clinc}).values, ElementsAre(SizeIs(15100), SizeIs(3100), SizeIs(5500)));
  EXPECT_EQ(NluStore(store).summary().domains, 1);
}

}  // namespace
}  // namespace modex::bot_formats_test
