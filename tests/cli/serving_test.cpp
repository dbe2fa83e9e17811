#include <future>

#include "cli/accuracies.h"
#include "cli/teams.h"
#include "infer/predictor.h"

namespace modex::serving_test {
namespace {

using testing::HasSubstr;

class Serving : public TeamsTest {
 protected:
  static std::string answers_of(const Predictor& predictor) {
    std::string lines;
    for (const Prediction& answer : predictor.predict(texts()))
      lines += to_json_line(answer) + "\n";
    return lines;
  }
  static Names texts() { return {"set an alarm for six", "will it rain in oslo", "", "add eggs"}; }
  std::string answers_when_loaded_whole() const {
    const auto alone = make_local_communicator();
    std::string lines;
    for (const Prediction& answer : predict(*ShardedNluModel::load(base, {alone.get()}), texts()))
      lines += to_json_line(answer) + "\n";
    return lines;
  }
};

TEST_F(Serving, AnExportGivesTheSameAnswersAndHoldsNoTrainingText) {
  train_base({"model.mixing=2", "model.experts_per_domain.alarm=2"});
  const fs::path served = folder / "served";
  succeed(1, {"export", base, "--out", served});
  EXPECT_EQ(answers_of(Predictor(served)), answers_when_loaded_whole());
  std::string bytes;
  for (const auto& [file, content] : contents_of(served)) bytes += content;
  for (const Json& row : json_lines(read_file(old_rows)))
    ASSERT_EQ(bytes.find(row.at("utt").get<std::string>()), std::string::npos) << row;

  EXPECT_THAT(refusal({"export", base, "--domain", "alarm", "--out", folder / "alarm"}),
              HasSubstr("'alarm' has 2 experts, and a gate chooses"));
  Json manifest = read_json(served / "manifest.json");
  manifest["files"]["../old.jsonl"] = "";
  write_json(served / "manifest.json", manifest);
  EXPECT_THAT(refusal({"export", served, "--out", folder / "again"}), HasSubstr("outside it"));
}

TEST_F(Serving, ExpertsAreReadOnDemandFromTheModelThatWasOpened) {
  train_base({});
  const std::string expected = answers_when_loaded_whole();
  const fs::path damaged = folder / "damaged";
  fs::copy(base, damaged, fs::copy_options::recursive);
  flip_bit(damaged / "units/expert.weather.0.safetensors", -1);
  const Predictor partly(damaged);
  EXPECT_EQ(partly.predict(texts()[0]).parse.domain, "alarm");
  EXPECT_THAT(input_error_of([&] { partly.predict(texts()[1]); }),
              HasSubstr("expert.weather.0.safetensors is damaged"));
  fs::remove(damaged / "units/expert.lights.0.safetensors");
  EXPECT_THAT(input_error_of([&] { return Predictor(damaged); }), HasSubstr("expert.lights.0"));

  const Predictor predictor(base);
  fs::remove_all(run);
  auto other_thread = std::async(std::launch::async, [&] { return answers_of(predictor); });
  EXPECT_EQ(answers_of(predictor), expected);
  EXPECT_EQ(other_thread.get(), expected);
  EXPECT_THAT(input_error_of([&] { predictor.predict("\xFF"); }), HasSubstr("not UTF-8"));
}

class ServingOf : public Serving, public testing::WithParamInterface<Arguments> {};

TEST_P(ServingOf, Int8AnswersAlmostAlikeInEveryCommand) {
  train_base(GetParam());
  const fs::path small = folder / "small";
  succeed(1, {"export", base, "--int8", "--out", small});
  const auto bytes = [](const fs::path& model) {
    return fs::file_size(model / "units/embeddings.safetensors");
  };
  EXPECT_LT(bytes(small), bytes(base));
  EXPECT_FALSE(fs::exists(small / "samples.json"));

  const Json changes = Json::parse(
      succeed(2, {"diff", base, small, "--data", old_rows, "--split", "all", "--json"}).out);
  EXPECT_GT(changes.at("old_exact_match"), 0.2);
  EXPECT_LE(changes.at("regressions"), changes.at("count").get<double>() * 0.02);
  const Json scores =
      Json::parse(succeed(1, {"eval", small, "--data", old_rows, "--split", "all", "--json"}).out);
  EXPECT_EQ(scores.at("exact_match"), changes.at("new_exact_match"));

  const Predictor predictor(small);
  std::string lines;
  for (const std::string& text : texts()) lines += text + "\n";
  const std::string expected = succeed(1, {"predict", small}, lines).out;
  std::vector<std::future<std::string>> threads(4);
  for (auto& thread : threads)
    thread = std::async(std::launch::async, [&] { return answers_of(predictor); });
  for (auto& thread : threads) EXPECT_EQ(thread.get(), expected);
}

INSTANTIATE_TEST_SUITE_P(Architectures, ServingOf,
                         testing::Values(Arguments{"model.architecture=adapter"},
                                         Arguments{"model.architecture=dense"},
                                         Arguments{"model.architecture=lowrank", "model.mixing=2"},
                                         Arguments{"model.architecture=individual"},
                                         Arguments{"model.experts_per_domain.alarm=2"}));

TEST_F(Serving, AnInt8ModelOfThisFormatOpensButOnlyPredicts) {
  const fs::path fixtures = source_folder() / "tests/fixtures";
  base = fixtures / "version-5/int8/model";
  const Json scores = Json::parse(
      succeed(1, {"eval", base, "--data", fixtures / "version-1/store.h5", "--json"}).out);
  EXPECT_EQ(accuracies_in(scores), read_json(fixtures / "version-5/int8/scores.json"));

  const fs::path out = folder / "out";
  for (const Arguments& command :
       {updating(team_rows, "out"), Arguments{"compose", base, "--drop", "alarm", "--out", out},
        Arguments{"grow", base, "--experts", "alarm=2", "--out", out},
        Arguments{"export", base, "--domain", "alarm", "--out", out},
        Arguments{"predict", base, "--device", "cuda"}}) {
    EXPECT_THAT(refusal(command), HasSubstr("has 8-bit weights"));
  }
}

TEST_F(Serving, PredictListsTheLikeliestLabelsOrSpeaksSlurp) {
  train_base({"model.scratch.width=64", "train.epochs=6"});
  const Json answer =
      Json::parse(succeed(1, {"predict", base, "--top-k", "2"}, "set an alarm for six\n").out);
  for (const std::string kind : {"domain", "intent"}) {
    const Json& ranking = answer.at(kind + "_ranking");
    ASSERT_EQ(ranking.size(), 2);
    EXPECT_EQ(ranking[0], answer.at(kind));
    EXPECT_LT(ranking[1].at("confidence"), ranking[0].at("confidence"));
  }
  const std::string lines = R"({"slurp_id": 7, "sentence": "set an alarm for six"})"
                            "\nadd eggs\n";
  const std::vector<Json> rows =
      json_lines(succeed(1, {"predict", base, "--format", "slurp"}, lines).out);
  EXPECT_EQ(rows.at(0), Json::parse(R"({"slurp_id": "7", "sentence": "set an alarm for six",
      "scenario": "alarm", "action": "set", "entities": [{"type": "time", "filler": "six"}]})"));
  EXPECT_EQ(rows.at(1).at("sentence"), "add eggs");
}

/// The names under SUBCOMMANDS in a help text.
Names commands_in(const std::string& help) {
  Names commands;
  const size_t start = help.find("SUBCOMMANDS:");
  std::istringstream lines(start == std::string::npos ? "" : help.substr(start));
  for (std::string line; std::getline(lines, line);) {
    if (line.find_first_not_of(' ') == 2) commands.push_back(line.substr(2, line.find(' ', 2) - 2));
  }
  return commands;
}

TEST(Help, EveryCommandHasAnExampleAndAMistypedNameASuggestion) {
  std::vector<Arguments> commands = {{build_folder() / "modex"}};
  for (size_t index = 0; index < commands.size(); ++index) {
    Arguments command = commands[index];
    std::string example = "Example: modex";
    for (size_t word = 1; word < command.size(); ++word) example += " " + command[word];
    command.emplace_back("--help");
    const std::string help = run_program(command).out;
    EXPECT_THAT(help, HasSubstr(example));
    for (const std::string& name : commands_in(help)) {
      command.back() = name;
      commands.push_back(command);
    }
  }
  EXPECT_GE(commands.size(), 20);
  const std::string modex = commands[0][0];
  EXPECT_THAT(run_program({modex, "compse"}).err, HasSubstr("did you mean 'compose'?"));
  EXPECT_THAT(run_program({modex, "predict", "m", "--topk=2"}).err, HasSubstr("mean '--top-k'?"));
}

}  // namespace
}  // namespace modex::serving_test
