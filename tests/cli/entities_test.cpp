// Entities from a bot's files to its predictions.

#include "cli/teams.h"

namespace modex::cli_entities_test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr std::array kTowns = {"Porto", "Lyon", "Graz", "Bern", "Oslo", "Riga", "NYC"};

std::string rail_rows() {
  std::string rows = "## intent:ride\n";
  for (const char* from : kTowns) {
    const std::string start = format_text(R"([{}]{{"entity": "town", "role": "from"}})", from);
    for (const char* to : kTowns) {
      const std::string end = format_text(R"([{}]{{"entity": "town", "role": "to"}})", to);
      rows += format_text("- a train from {0} to {1}\n- ride to {1} from {0}\n", start, end);
    }
  }
  rows += "## intent:cancel\n";
  for (int i = 0; i < 20; ++i)
    rows += format_text("- cancel my ticket {}\n", static_cast<char>('a' + i));
  return rows;
}

std::string cafe_rows() {
  std::string rows = "## intent:order\n";
  for (const char* first : {"tea", "soup", "cake", "milk", "pie", "juice"}) {
    for (const char* second : {"tea", "soup", "cake", "milk", "pie", "juice"}) {
      rows += format_text(
          R"(- serve [{}]{{"entity": "dish", "group": 1}} and then [{}]{{"entity": "dish", "group": 2}})"
          "\n",
          first, second);
    }
  }
  return rows;
}

constexpr const char* kRailRules =
    "## synonym:New York\n- NYC\n## lookup:town\n- cancel city\n## regex:ticket\n- [a-z]{2}-\\d+\n";

class Entities : public ProgramTest {
 protected:
  void train(const fs::path& data, int ranks = 1, int epochs = 15) const {
    succeed(ranks, training({"data.path=" + data.string(), "train.batch_size=16",
                             format_text("train.epochs={}", epochs)}));
  }

  /// Each entity as name/role/group, start-end and value.
  static Names found(const fs::path& model, const std::string& text, const Arguments& more = {}) {
    Arguments arguments = {"predict", model};
    arguments.insert(arguments.end(), more.begin(), more.end());
    const Json answer = Json::parse(succeed(1, arguments, text + "\n").out);
    Names entities;
    for (const Json& one : answer.at("entities")) {
      EXPECT_THAT(one.at("confidence").get<double>(),
                  testing::AllOf(testing::Gt(0), testing::Le(1)));
      entities.push_back(format_text("{}/{}/{} {}-{} {}", one.at("entity").get<std::string>(),
                                     one.value("role", ""), one.value("group", ""),
                                     one.at("start").get<int>(), one.at("end").get<int>(),
                                     one.at("value").get<std::string>()));
    }
    return entities;
  }

  fs::path train_bot(int ranks, int epochs) const {
    folder.write("bot/rail.md", rail_rows() + kRailRules);
    folder.write("bot/cafe.md", cafe_rows());
    train(folder / "bot", ranks, epochs);
    return run / "model";
  }
};

TEST_F(Entities, RolesGroupsSynonymsLookupsAndRegexesShowInPredictions) {
  const fs::path model = train_bot(2, 15);
  EXPECT_THAT(found(model, "a train from Porto to Lyon"),
              ElementsAre("town/from/ 13-18 Porto", "town/to/ 22-26 Lyon"));
  EXPECT_THAT(found(model, "ride to Porto from nyc"),
              ElementsAre("town/to/ 8-13 Porto", "town/from/ 19-22 New York"));
  EXPECT_THAT(found(model, "serve tea and then soup"),
              ElementsAre("dish//1 6-9 tea", "dish//2 19-23 soup"));
  // The rows never tag the word "cancel", and have no ticket number.
  const Arguments rail = {"--domain", "rail"};
  EXPECT_THAT(found(model, "ride to Cancel City", rail),
              Contains(testing::MatchesRegex("town/.+/ 8-19 Cancel City")));
  EXPECT_THAT(found(model, "cancel my ticket XK-42", rail), Contains("ticket// 17-22 XK-42"));
  EXPECT_THAT(found(model, "serve XK-42", {"--domain", "cafe"}),
              Not(Contains(HasSubstr("ticket"))));
}

TEST_F(Entities, RulesTravelThroughUpdateComposeAndExport) {
  const fs::path first = train_bot(1, 1);
  const auto update = [&](const fs::path& model, const std::string& content, const std::string& out,
                          bool add) {
    Arguments arguments = {"update",
                           model,
                           "train.epochs=1",
                           "--out",
                           folder / out,
                           "--data",
                           folder.write("rail.md", content)};
    if (add) arguments.emplace_back("--add");
    const Finished result = succeed(add ? 2 : 1, arguments);
    return result.out + result.err;
  };
  const auto coded = [&](const fs::path& model) {
    Names entities = found(model, "ab-1 #2 %3", {"--domain", "rail"});
    std::erase_if(entities, [](const std::string& one) { return !one.starts_with("ticket"); });
    return entities;
  };
  EXPECT_THAT(update(first, rail_rows() + kRailRules, "same", false), HasSubstr("no change"));
  EXPECT_THAT(
      update(first, rail_rows() + "## regex:ticket\n- #\\d\n", "second", false),
      testing::AllOf(HasSubstr("rail (edited synonyms, lookups or regexes)"),
                     HasSubstr("does not mention: the synonym 'New York', the lookup 'town'")));
  EXPECT_THAT(coded(folder / "second/model"), ElementsAre("ticket// 5-7 #2"));
  update(folder / "second/model", "## intent:cancel\n- drop it\n## regex:ticket\n- %\\d\n", "third",
         true);

  succeed(1, {"compose", first, "--out", folder / "composed", "--take",
              "rail=" + (folder / "third/model").string()});
  succeed(1, {"export", folder / "composed", "--out", folder / "shipped"});
  EXPECT_THAT(coded(folder / "shipped"), ElementsAre("ticket// 5-7 #2", "ticket// 8-10 %3"));
  succeed(1, {"export", folder / "composed", "--domain", "rail", "--out", folder / "hub"});
  EXPECT_THAT(read_json(folder / "hub/labels.json").at("entity_rules").dump(),
              testing::AllOf(HasSubstr("New York"), HasSubstr("cancel city")));

  update(folder / "third/model", rail_rows() + "## regex:ticket\n", "fourth", false);
  EXPECT_THAT(coded(folder / "fourth/model"), testing::IsEmpty());
}

TEST_F(Entities, ASlotMayBePartOfAWord) {
  std::string rows = "text,intent,split\n";
  // Two of these towns begin with the letter that is also a preposition.
  for (const char* town : {"برلين", "باريس", "روما", "لندن", "مدريد", "فيينا"}) {
    for (const char* form :
         {"رحلة ل[town : {}]", "الجو ب[town : {}] اليوم", "أسافر إلى [town : {}]"})
      rows += std::vformat(form, std::make_format_args(town)) + ",ar,train\n";
  }
  for (const char* town : {"서울", "부산", "대구", "인천"})
    rows += format_text("[town : {0}]에서 출발,ko,train\n[town : {0}] 날씨,ko,train\n", town);
  train(folder.write("rows.csv", rows), 1, 60);
  const fs::path model = run / "model";
  EXPECT_THAT(found(model, "رحلة لروما"), ElementsAre("town// 6-10 روما"));
  EXPECT_THAT(found(model, "الجو بباريس اليوم"), ElementsAre("town// 6-11 باريس"));
  EXPECT_THAT(found(model, "أسافر إلى باريس"), ElementsAre("town// 10-15 باريس"));
  EXPECT_THAT(found(model, "부산에서 출발"), ElementsAre("town// 0-2 부산"));
}

TEST_F(Entities, ARealRasaBotsSynonymsShowInItsPredictions) {
  const fs::path bot = real_data_folder() / "rasa/nlu.yml";
  if (lacks_real_data(bot)) GTEST_SKIP() << "there is no " << bot;
  train(bot);
  EXPECT_THAT(found(run / "model", "pay off my credit card"),
              ElementsAre("account_type// 11-22 credit"));
}

}  // namespace
}  // namespace modex::cli_entities_test
