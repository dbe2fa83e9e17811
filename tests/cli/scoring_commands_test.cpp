#include <set>

#include "cli/teams.h"
#include "infer/nlu/comparison.h"

namespace modex::scoring_commands_test {
namespace {

using testing::HasSubstr;

class Reports : public TeamsTest {
 protected:
  /// The texts that `eval` finds wrong.
  std::set<std::string> errors_of(const fs::path& model) const {
    succeed(1, {"eval", model, "--data", example_corpus(), "--out", folder / "scores"});
    std::set<std::string> texts;
    for (const Json& error : json_lines(read_file(folder / "scores/errors.jsonl")))
      texts.insert(error.at("text").get<std::string>());
    return texts;
  }
  Arguments diffing(const fs::path& model, const Arguments& more) const {
    Arguments arguments = {"diff", base, model, "--data", example_corpus()};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return arguments;
  }
};

std::set<std::string> texts_in(const Json& diff, const char* list) {
  std::set<std::string> texts;
  for (const Json& domain : diff.at("domains")) {
    for (const Json& answer : domain.at(list)) texts.insert(answer.at("text").get<std::string>());
  }
  return texts;
}

std::set<std::string> without(std::set<std::string> these, const std::set<std::string>& those) {
  std::erase_if(these, [&](const std::string& text) { return those.contains(text); });
  return these;
}

/// The sum of a column of a CSV file whose labels hold no commas.
double column_sum(const fs::path& file, int column) {
  std::istringstream lines(read_file(file));
  double sum = 0;
  std::string line;
  for (std::getline(lines, line); std::getline(lines, line);) {
    std::istringstream fields(line);
    std::string field;
    for (int at = 0; at <= column; ++at) std::getline(fields, field, ',');
    sum += std::stod(field);
  }
  return sum;
}

TEST_F(Reports, DiffListsWhatWasFixedAndBrokenAndGatesOnIt) {
  train_base({});
  succeed(1, updating(corpus("lists", {"lists"}), "lists", {"train.epochs=6"}));
  const fs::path next = folder / "next";
  succeed(1, {"compose", folder / "lists/model", "--drop", "weather", "--out", next});

  const Json diff = Json::parse(succeed(1, diffing(next, {"--json"})).out);
  EXPECT_EQ(Json::parse(succeed(3, diffing(next, {"--json"})).out), diff);
  const std::set<std::string> wrong_before = errors_of(base);
  const std::set<std::string> wrong_after = errors_of(next);
  EXPECT_EQ(texts_in(diff, "fixed"), without(wrong_before, wrong_after));
  EXPECT_EQ(texts_in(diff, "broken"), without(wrong_after, wrong_before));
  const Json& domains = diff.at("domains");
  EXPECT_EQ(domains.at("weather").at("broken").at(0).at("cause"), "router");
  EXPECT_THAT(domains.at("lists").at("fixed").dump(), HasSubstr(R"("cause":"expert")"));
  EXPECT_EQ(domains.at("lists").at("updated"), true);
  EXPECT_EQ(domains.at("alarm").at("updated"), false);
  EXPECT_EQ(diff.at("shared_layers_changed"), false);

  const int broken = diff.at("regressions");
  succeed(1, diffing(next, {"--max-regressions", std::to_string(broken)}));
  const Finished gated =
      run_modex(2, diffing(next, {"--max-regressions", std::to_string(broken - 1)}));
  EXPECT_EQ(gated.status, 1);
  EXPECT_THAT(gated.out, HasSubstr("broken in weather"));
}

TEST_F(Reports, DataThatDoesNotFitTheModelCannotPassUnnoticed) {
  train_base({"train.epochs=1"});
  const fs::path renamed =
      folder.write("renamed.csv",
                   "text,intent,domain\nwake me,alarm_set,clock\nany rain,weather_query,weather\n");
  const char* const complaint = "most of their intents elsewhere: clock.";
  EXPECT_THAT(refusal({"diff", base, base, "--data", renamed, "--split", "all"}),
              HasSubstr(complaint));
  EXPECT_THAT(succeed(1, {"eval", base, "--data", renamed, "--split", "all"}).err,
              HasSubstr(complaint));
  EXPECT_THAT(
      refusal({"diff", base, base, "--data", corpus("music", {"music"}), "--max-regressions", "0"}),
      HasSubstr("no regression could show"));
}

TEST_F(Reports, EvalsReportsAddUpToItsScoresOnAnyRanks) {
  train_base({"train.epochs=2"});
  const fs::path data = folder.write(
      "rows.jsonl", read_file(example_corpus()) + massive_row("hello", "=cmd()", "@hi", "test"));
  const auto score = [&](int ranks, const fs::path& out) {
    return Json::parse(
        succeed(ranks, {"eval", base, "--data", data, "--split", "all", "--json", "--out", out})
            .out);
  };
  const fs::path one = folder / "one";
  const Json scores = score(1, one);
  const double rows = scores.at("count");
  EXPECT_EQ(rows, 841);
  EXPECT_EQ(column_sum(one / "intents.csv", 2), rows);
  EXPECT_EQ(column_sum(one / "intents.csv", 3), rows);
  EXPECT_DOUBLE_EQ(column_sum(one / "intents.csv", 4) / rows, scores.at("intent_accuracy"));
  const fs::path slots = one / "slots.csv";
  EXPECT_DOUBLE_EQ(2 * column_sum(slots, 4) / (column_sum(slots, 2) + column_sum(slots, 3)),
                   scores.at("slot_f1"));
  const std::vector<Json> errors = json_lines(read_file(one / "errors.jsonl"));
  EXPECT_NEAR(1 - (static_cast<double>(errors.size()) / rows), scores.at("exact_match"), 1e-9);
  EXPECT_EQ(errors.back().at("wrong"), "domain");
  EXPECT_THAT(read_file(one / "intents.csv"), HasSubstr(R"~("'=cmd()","'@hi",1,0,0,,0,0,0)~"));

  score(2, folder / "two");
  EXPECT_EQ(read_file(folder / "two/slots.csv"), read_file(slots));
  folder.write("mine/intents.csv", "text,intent\n");
  EXPECT_THAT(refusal({"eval", base, "--data", data, "--out", folder / "mine"}),
              HasSubstr("would be overwritten"));
}

TEST(Causes, AMoveIsTheExpertsDoingOnlyIfARefusalChanged) {
  const Utterance gold{"hi", "a", "greet"};
  const auto answer = [](const std::string& domain, const Names& refused_by) {
    Prediction prediction;
    prediction.parse = {"hi", domain, "greet"};
    prediction.out_of_domain = std::ranges::count(refused_by, domain) > 0;
    prediction.refused_by = refused_by;
    return prediction;
  };
  const auto cause = [&](const Prediction& before, const Prediction& after) {
    ModelComparison comparison;
    comparison.add(gold, before, after);
    return comparison.domains.at("a").broken.at(0).cause;
  };
  EXPECT_EQ(cause(answer("a", {}), answer("b", {})), "router");
  EXPECT_EQ(cause(answer("a", {"c"}), answer("b", {"c"})), "router");
  EXPECT_EQ(cause(answer("a", {"a", "b"}), answer("b", {"b", "a"})), "router");
  EXPECT_EQ(cause(answer("a", {}), answer("b", {"a"})), "expert");
  EXPECT_EQ(cause(answer("a", {"b"}), answer("b", {})), "expert");
}

}  // namespace
}  // namespace modex::scoring_commands_test
