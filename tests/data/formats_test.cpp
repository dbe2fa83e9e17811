#include <sys/stat.h>

#include <thread>

#include "config/yaml.h"
#include "core/json.h"
#include "core/limits.h"
#include "data/import_support.h"
#include "text/unicode.h"

namespace modex::formats_test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::SizeIs;

std::vector<Utterance> two_rows() {
  return {{"wake me at nine am", "default", "set", {{"time", {11, 18}}}},
          {"café in Zürich", "default", "find", {{"kind", {0, 4}}, {"city", {8, 14}}}}};
}

/// The two rows in each format that is one file.
constexpr auto kClean = std::to_array<const char*>({
    "text,intent\nwake me at [time : nine am],set\n[kind : café] in [city : Zürich],find\n",
    "intent\ttext\tspans\nset\twake me at nine am\t[[11, 18, \"time\"]]\n"
    "find\tcafé in Zürich\t[kind : café] in [city: Zürich]\n",
    R"(text,intent,slots
wake me at nine am,set,"[{""label"": ""time"", ""start"": 11, ""end"": 18}]"
café in Zürich,find,"[[8, 14, ""city""], [0, 4, ""kind""]]"
)",
    R"({"text": "wake me at [time : nine am]", "intent": "set"}
{"Text": "café in Zürich", "intent": {"name": "find"}, "entities": [{"entity": "city", "start": 8, "end": 14, "value": "Zürich"}, {"slot": "kind", "start": 0, "end": 4.0}]}
)",
    R"(version: "3.1"
nlu:
- intent: set
  examples: |
    - wake me at [nine am](time:09:00)
- synonym: cafe
  examples: |
    - bar
- intent: find
  examples:
  - text: |
      [café][{"entity": "kind"}] in [Zürich]{"entity": "city"}
    metadata: {mood: calm}
)",
    "# intent = set\nwake O\nme O\nat O\nnine B-time\nam I-time\n\n"
    "# id = 2\n# text = café in Zürich\n# intent: find\n# slots: 0:4:kind\n"
    "1\tcafé\tfind\tB-kind\n2\tin\tfind\tO\n3\tZürich\tfind\tB-city\n",
});

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

std::string utf16(const std::string& text, bool big_endian) {
  std::string bytes;
  for (const char32_t c : decode_utf8(text)) {
    const auto high = static_cast<char>(c >> 8U);
    const auto low = static_cast<char>(c);
    bytes += big_endian ? std::string{high, low} : std::string{low, high};
  }
  return bytes;
}

std::string repeated(const std::string& part, size_t times) {
  std::string text;
  for (size_t i = 0; i < times; ++i) text += part;
  return text;
}

using Formats = ImportTest;

TEST_F(Formats, EachGivesTheSameRowsHoweverItWasSaved) {
  for (const std::string clean : kClean) {
    for (const std::string& saved :
         {clean, "\uFEFF" + clean, utf16("\uFEFF" + clean, false), utf16("\uFEFF" + clean, true),
          replaced(clean, "\n", "\r\n"), replaced(clean, "\n", "\r"),
          replaced(clean, "\n", "\r\r\n"), "\n \n" + clean + "\n\n",
          replaced(replaced(clean, "é", "e\u0301"), "ü", "u\u0308")}) {
      EXPECT_EQ(read(saved), two_rows()) << saved;
    }
  }
}

TEST_F(Formats, TablesAreReadAsSpreadsheetsSaveThem) {
  const std::string clean = kClean[0];
  for (const std::string& saved :
       {replaced(clean, ",", ";"), "sep=;\n" + replaced(clean, ",", ";"),
        replaced(clean, ",", " , "), replaced(clean, "text,intent", "\" TEXT \",Intent Name"),
        replaced(clean, "\n", ",,\n,,,\n"), "Our intents, by text\n,\n" + clean,
        replaced(clean, "wake me at [time : nine am]", "\"wake me\r\nat [time : nine\nam]\n\"")}) {
    EXPECT_EQ(read(saved), two_rows()) << saved;
  }
  EXPECT_EQ(read("text,intent\n\"say \"\"a, b\"\"\",x\n")[0].text, "say \"a, b\"");
  EXPECT_EQ(read("text\tintent\n\"a\" or b\tx\n")[0].text, "\"a\" or b");
  read("Title\ntext,intent,domian\ncafé,a,b\n");
  EXPECT_THAT(notes, AllOf(HasSubstr("ignored the columns domian"),
                           HasSubstr("above the header (line 1)")));
}

TEST_F(Formats, SpansMoveWithComposedAccents) {
  EXPECT_THAT(read(R"({"text": "cafe\u0301 in Zu\u0308rich ", "intent": "find", )"
                   R"("slots": [[0, 5, "kind"], [9, 16, "city"]]})"),
              ElementsAre(two_rows()[1]));
}

TEST_F(Formats, PlainBracketsStayText) {
  EXPECT_THAT(
      read("text,intent\n[laughs] at [10:30] :] [time : now],x\n"),
      ElementsAre(Utterance{"[laughs] at [10:30] :] now", "default", "x", {{"time", {23, 26}}}}));
  EXPECT_THAT(notes, HasSubstr("kept as text (line 2)"));
  EXPECT_EQ(read(R"({"text": "[a : b]", "intent": "x", "slots": []})")[0].text, "[a : b]");
  EXPECT_EQ(read("nlu:\n- intent: x\n  examples: |\n    - [sic] [a](b)\n")[0].text, "[sic] a");
}

TEST_F(Formats, SeqFoldersTakeTheirSplitsFromTheirNames) {
  for (const std::string split : {"train", "valid", "test"}) {
    folder.write("data/" + split + "/seq.in", "wake me  at nine am \n\ncafé in Zürich\n");
    folder.write("data/" + split + "/seq.out", "O O O B-time I-time\n\nB-kind O I-city");
    folder.write("data/" + split + "/label", "set\r\n\r\nfind\r\n\r\n");
  }
  EXPECT_THAT(import({folder / "data"}).values, testing::Each(two_rows()));
  EXPECT_THAT(notes, HasSubstr("follows no B-"));
  EXPECT_EQ(import({folder / "data/test/"})[Split::kTest], two_rows());
  EXPECT_EQ(import({folder / "data/valid/seq.in"})[Split::kDev], two_rows());
  folder.write("data/test/seq.out", "O O\n\nO O X\n");
  folder.write("data/train/label", "set\n");
  EXPECT_THAT(input_error_of([&] { import({folder / "data"}); }),
              AllOf(HasSubstr("test/seq.out:1: there are 2 tags for 5 tokens"),
                    HasSubstr("test/seq.out:3: the tag 'X'"),
                    HasSubstr("train/label:3: the file has ended")));
}

TEST_F(Formats, ConllCommentsGiveTheTextDomainAndSplit) {
  const Rows rows = import({folder.write(
      "data",
      "# domain = alarm\n\n# split = test\n# text = Call #1!\n# intent = a\ncall O\n#1 B-n\n"
      "! O\n\n# intent = b\n明 B-date\n早 I-date\n喊 O\n")});
  EXPECT_THAT(rows[Split::kTest],
              ElementsAre(Utterance{"Call #1!", "alarm", "a", {{"n", {5, 7}}}}));
  EXPECT_THAT(rows[Split::kTrain],
              ElementsAre(Utterance{"明早喊", "alarm", "b", {{"date", {0, 2}}}}));
}

TEST_F(Formats, AFolderMayMixThemAndNamesWhatItPassesOver) {
  folder.write("bot/data/deep/nlu.yml", kClean[4]);
  folder.write("bot/data/rows.txt", kClean[0]);
  folder.write("bot/stories.yml", "stories:\n- story: a\n  steps:\n  - intent: set\n");
  folder.write("bot/endpoints.yml", "nlu:\n  url: somewhere\n");
  folder.write("bot/README.md", kClean[0]);
  folder.write("bot/log.jsonl", "{\"step\": 1}\n");
  folder.write("bot/picture", std::string(9, '\0'));
  folder.write("bot/team.csv", "frage,absicht\nhallo,gruss\n");
  EXPECT_THAT(import({folder / "bot"})[Split::kTrain], SizeIs(4));
  EXPECT_THAT(notes, HasSubstr("warning: no rows were recognised in log.jsonl, team.csv"));
  for (const char* said : {"stories.yml", "endpoints.yml", "README.md, log.jsonl, picture"}) {
    EXPECT_THAT(notes, HasSubstr(said));
  }
}

TEST_F(Formats, MassiveFilesAreReadAloneAndKeepTheirSplitsAndSpacing) {
  std::string rows = massive_row("x ", "a", "b", "test");
  for (int i = 0; i < 30; ++i) rows += massive_row(std::to_string(i));
  folder.write("corpus/a.jsonl", rows);
  folder.write("corpus/more.csv", kClean[0]);
  folder.write("corpus/none.jsonl", "");
  const Rows read = import({folder / "corpus"});
  EXPECT_THAT(read.values,
              ElementsAre(SizeIs(30), SizeIs(0), ElementsAre(Utterance{"x ", "a", "b"})));
  EXPECT_THAT(notes, HasSubstr("passed over more.csv"));
  fs::rename(store, folder / "first.h5");
  EXPECT_THAT(import({folder / "first.h5", folder / "corpus/more.csv"}).values,
              ElementsAre(SizeIs(32), SizeIs(0), SizeIs(1)));
}

TEST_F(Formats, JsonRowsMayBorrowPublishedNamesAndUnknownFieldsAreNamed) {
  EXPECT_THAT(
      read(R"({"sentence": "hi", "intent": "a", "scenario": "b", "labels": [[0, 2, "s"]]}
{"text": "at six", "intent": "c", "domain": "d", "annot_utt": "at [time : six]"})"),
      ElementsAre(Utterance{"hi", "b", "a"}, Utterance{"at six", "d", "c", {{"time", {3, 6}}}}));
  EXPECT_THAT(notes, HasSubstr("ignored the fields labels"));
}

TEST_F(Formats, APipeIsReadOnce) {
  const fs::path pipe = folder / "63";
  ASSERT_EQ(::mkfifo(pipe.c_str(), 0600), 0);
  const std::jthread writer([&] { std::ofstream(pipe) << kClean[4]; });
  EXPECT_EQ(import({pipe})[Split::kTrain], two_rows());
}

TEST_F(Formats, AllBadRowsOfAllSourcesAreReportedAtOnce) {
  const std::vector sources = {
      folder.write("a.csv",
                   "text,intent,split\n\"two\nlines\",x,\na, b,x,dev\n,x,\nx,,\nx,y,later\n"
                   "[a : b,x,\n\"open,x,\n[a](b),x,\n\"a\" b,x,\n" +
                       repeated("x\n", 500)),
      folder.write("b.jsonl", R"({"text": "a"}
{"text": "ab", "intent": "x", "slots": [[0, 3, "s"]]}
{"text": "ab", "intent": "x", "slots": [[0, 2, "s"], [1, 2, "t"]]}
{"text": "é b c", "intent": "x", "slots": [{"start": 3, "end": 4, "name": "s", "value": "b"}]}
{"text": "ab", "intent": "x", "slots": [{"start": 0, "name": "s"}]})"),
      folder.write("c.yml",
                   "nlu:\n- intent: x\n  examples: |\n    - fine\n\n    - [a](b\n    no dash\n"
                   "    - [a]{\"role\": 1}\n- intent: y\n  examples: >\n    - a\n"
                   "- intnet: z\n- intent: a\n  intent: b\n"),
      folder.write("d.conll", "a O\nb O\n\n# intent = x\na O\nb\n"), folder / "absent.csv"};
  const std::string message = input_error_of([&] { import(sources); });
  for (const char* problem : {"a.csv:4: the row has 4 cells",
                              "a.csv:5: the text is empty",
                              "a.csv:6: the intent is empty",
                              "a.csv:7: the split is 'later'",
                              "a.csv:8: the brackets",
                              "a.csv:9: a quote is not closed",
                              "a.csv:10: [a](b) looks like Rasa's",
                              "a.csv:11: text follows a closing quote",
                              "a.csv:511: the row has 1 cell,",
                              "b.jsonl:1: the field 'intent' is missing",
                              "b.jsonl:2: the span 0-3 of 's' lies outside",
                              "b.jsonl:3: the spans of 's' and 't' overlap",
                              "b.jsonl:4: the span 3-4 of 's' covers ' '",
                              "b.jsonl:5: a span has no 'end'",
                              "c.yml:6: the parenthesis",
                              "c.yml:7: the example must start",
                              "c.yml:8: {\"role\": 1} is not",
                              "c.yml:9: 'examples: >'",
                              "c.yml:12: the item is none",
                              "c.yml:13: 'intent' is given twice",
                              "d.conll:1: the sentence has no intent",
                              "d.conll:6: the line must",
                              "absent.csv: No such"}) {
    EXPECT_THAT(message, HasSubstr(problem));
  }
  EXPECT_FALSE(fs::exists(store));
}

TEST_F(Formats, WhatIsAmbiguousIsNamed) {
  EXPECT_THAT(error_for("text,intent\ncafé,a\ncaf\xE9,a\n"),
              HasSubstr(":3: the line is not UTF-8"));
  EXPECT_THAT(error_for(utf16("text,intent\na,b\n", false)), HasSubstr("--encoding utf-16le"));
  EXPECT_THAT(error_for(utf16("\uFEFFtext,intent\na,b\n", false) + "x"),
              HasSubstr(":3: the line is not UTF-16LE"));
  EXPECT_THAT(error_for("text,intent,Intent\na,b,c\n"), HasSubstr("'intent' and 'Intent'"));
  EXPECT_THAT(error_for("text,intnet\na,b\n"),
              HasSubstr("no column 'intent'; it has: text, intnet"));
  EXPECT_THAT(error_for("hello,greet\n"), HasSubstr("A table needs a header"));
  EXPECT_THAT(error_for("text,intent\n"), HasSubstr("has no rows"));
  EXPECT_THAT(error_for("PK\x03\x04"), HasSubstr("save it as CSV"));
  EXPECT_THAT(error_for("stories: []\n"), HasSubstr("lacks the 'nlu:'"));
}

using Limits = ImportTest;

TEST_F(Limits, ReadingStopsAtALongLineOrRow) {
  EXPECT_THAT(error_for("text,intent\n" + std::string(kLongestLine, 'a') + ",b\nbad\n"),
              AllOf(HasSubstr(":2: the line is longer than the limit"), Not(HasSubstr(":3:"))));
  EXPECT_THAT(error_for("text,intent\n\"" + repeated(std::string(1024, 'a') + "\n", 1025)),
              HasSubstr(":2: the row is longer than the limit"));
}

TEST_F(Limits, AccentsDoNotPileUp) {
  EXPECT_THAT(error_for("text,intent\na" + repeated("\u0301\u0323", 100'000) + ",b"),
              HasSubstr(":2: a character has more accents"));
}

TEST_F(Limits, JsonMayNotNestDeeply) {
  const std::string deep = std::string(100'000, '[') + std::string(100'000, ']');
  EXPECT_THAT(error_for(R"({"text": "a", "intent": "b", "x": )" + deep + "}"),
              HasSubstr(":1: the nesting is deeper than the limit"));
  EXPECT_THAT(input_error_of([&] { read_json(folder.write("a.json", deep)); }),
              HasSubstr("a.json: the nesting is deeper"));
  EXPECT_THAT(read(R"({"intent": "b", "text": "\")" + std::string(99, '{') + "\"}"), SizeIs(1));
}

TEST_F(Limits, YamlMayHaveAnchorsButNotBombs) {
  EXPECT_THAT(read("nlu:\n- intent: a\n  examples: &x |\n    - hi\n- intent: b\n  examples: *x\n"),
              SizeIs(2));
  std::string bomb = "nlu:\nk0: &k0 [a, a]\n";
  for (int i = 1; i < 40; ++i) bomb += format_text("k{0}: &k{0} [*k{1}, *k{1}]\n", i, i - 1);
  EXPECT_THAT(error_for(bomb), HasSubstr("aliases"));
  EXPECT_THAT(error_for("nlu: &a [*a]"), HasSubstr("holds it"));
  for (const size_t depth : {100, 100'000})
    EXPECT_THAT(error_for("nlu: " + std::string(depth, '[')),
                HasSubstr(":1: the YAML cannot be read: the nesting"));
  EXPECT_THROW(load_yaml_file(folder.write("c.yaml", repeated("- ", 100) + "a")), YAML::Exception);
}

TEST_F(Limits, LabelsAreBounded) {
  EXPECT_THAT(error_for("text,intent\na," + std::string(kLongestLabel + 1, 'x')),
              HasSubstr("longer than the limit of 256"));
  std::string rows = "text,intent,domain\n";
  for (size_t i = 0; i < kMostDomains + 9; ++i) rows += format_text("a,b,{}\n", i);
  EXPECT_THAT(error_for(rows),
              AllOf(HasSubstr(":1002: there are more domains"), Not(HasSubstr("\n"))));
  rows = "nlu:\n- intent: a\n  examples: |\n";
  for (size_t i = 0; i < kMostSlotNames + 9; ++i) rows += format_text("    - [a]({})\n", i);
  EXPECT_THAT(error_for(rows), AllOf(HasSubstr("more slot names"), Not(HasSubstr("\n"))));
}

}  // namespace
}  // namespace modex::formats_test
