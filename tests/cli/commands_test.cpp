#include "cli/accuracies.h"
#include "core/json.h"
#include "support/process.h"
#include "text/unicode.h"

namespace modex::commands_test {
namespace {

using testing::HasSubstr;

class Commands : public ProgramTest {
 protected:
  void expect_learned_and_reloadable() const {
    const Json summary = read_json(run / "summary.json");
    EXPECT_EQ(summary["test"]["count"], 120);
    EXPECT_GT(summary["test"]["exact_match"], 0.9);
    EXPECT_EQ(losses().size(), summary["steps"]);
    const Arguments eval = {"eval", run / "model", "--data", example_corpus(), "--json", "--split"};
    for (const auto& [ranks, split] : {std::pair{1, "test"}, {3, "dev"}}) {
      Arguments arguments = eval;
      arguments.emplace_back(split);
      const Json scores = Json::parse(succeed(ranks, arguments).out);
      EXPECT_EQ(accuracies_in(scores), accuracies_in(summary[split]));
      // The saved model has the calibration that training scored with.
      if (ranks == 1) {
        EXPECT_NEAR(scores.at("calibration_error"), summary[split].at("calibration_error"), 1e-6);
      }
    }
  }
};

TEST_F(Commands, HybridTrainsEvaluatesAndPredicts) {
  const Finished trained = succeed(2, training({}));
  EXPECT_THAT(trained.out, HasSubstr("exact_match"));
  EXPECT_THAT(trained.err,
              testing::AllOf(testing::ContainsRegex("layout: (cpu|cuda).* over (MPI|NCCL)"),
                             HasSubstr("utt/s"), HasSubstr("left"), testing::Not(HasSubstr("\r"))));
  expect_learned_and_reloadable();

  const auto answers = json_lines(succeed(2, {"predict", run / "model"},
                                          "wake me at nine on friday\r\n\n🙂 \"é\" wake me at noon")
                                      .out);
  ASSERT_EQ(answers.size(), 3);
  EXPECT_EQ(answers[0]["text"], "wake me at nine on friday");
  EXPECT_EQ(answers[0]["domain"]["name"], "alarm");
  EXPECT_EQ(answers[0]["intent"]["name"], "alarm_set");
  Json entities = answers[0]["entities"];
  for (Json& entity : entities) {
    EXPECT_GT(entity["confidence"], 0.5);
    entity.erase("confidence");
  }
  EXPECT_EQ(entities, Json::parse(R"([{"entity": "time", "value": "nine", "start": 11, "end": 15},
                                                    {"entity": "date", "value": "friday", "start": 19, "end": 25}])"));
  EXPECT_EQ(answers[1]["text"], "");
  ASSERT_FALSE(answers[2]["entities"].empty());
  for (const Json& entity : answers[2]["entities"]) {
    EXPECT_EQ(entity["value"],
              slice(answers[2]["text"].get<std::string>(), {entity["start"], entity["end"]}));
  }
}

TEST_F(Commands, DenseLearnsToo) {
  succeed(2, training({"model.architecture=dense"}));
  expect_learned_and_reloadable();
  EXPECT_THAT(files_in(run / "model/units"), testing::Not(testing::Contains(HasSubstr("expert"))));
}

TEST_F(Commands, TwentyStepsGiveTheSameLossesOnAnyLayout) {
  const auto losses_on = [&](int ranks, const std::string& setting) {
    fs::remove_all(run);
    succeed(ranks, training({"model.dropout=0", "train.stop_after_steps=20", setting}));
    return losses();
  };
  const std::vector<double> expected = losses_on(1, "parallel.threads=2");
  ASSERT_EQ(expected.size(), 20);
  for (const auto& [ranks, setting] : {std::pair{2, "train.accumulation_steps=3"},
                                       {3, "data.readers=2"},
                                       {4, "parallel.replicas=1"},
                                       {4, "parallel.replicas=2"}}) {
    EXPECT_THAT(losses_on(ranks, setting), testing::Pointwise(testing::DoubleNear(1e-4), expected))
        << ranks << " ranks, " << setting;
  }
}

TEST_F(Commands, AllRanksUseTheConfigThatRankZeroRead) {
  const Arguments settings = training({"train.stop_after_steps=3", "device=cpu"});
  succeed(2, settings);
  const std::vector<double> expected = losses();
  fs::remove_all(run);
  ASSERT_EQ(run_ranks({settings, {"train", folder.write("stale.yaml", ""), "--out", run}}).status,
            0);
  EXPECT_EQ(losses(), expected);
}

TEST_F(Commands, ImportsAndInspects) {
  const std::string store = folder / "my data.h5";
  succeed(2, {"data", "import", example_corpus(),
              folder.write("more.jsonl", massive_row("[new : x]", "extra")), "--out", store});
  const Json found = Json::parse(succeed(1, {"data", "inspect", store, "--json"}).out);
  EXPECT_EQ(found["splits"], Json::parse(R"({"train": 601, "dev": 120, "test": 120})"));
  EXPECT_EQ(found["domains"], 6);
  EXPECT_EQ(found["intents"], 13);
  EXPECT_EQ(found["slots"], 10);
}

TEST_F(Commands, HelpIsPrintedOnce) {
  const std::string help = succeed(2, {"train", "--help"}).out;
  ASSERT_THAT(help, HasSubstr("Example:"));
  EXPECT_EQ(help.find("Example:"), help.rfind("Example:"));
}

// These files never change: every later release must open them and answer alike.
TEST_F(Commands, OpensTheFirstStoreAndModelFormats) {
  const fs::path fixtures = source_folder() / "tests/fixtures/version-1";
  const Json scores = Json::parse(
      succeed(2, {"eval", fixtures / "model", "--data", fixtures / "store.h5", "--json"}).out);
  EXPECT_EQ(accuracies_in(scores), read_json(fixtures / "scores.json"));
}

TEST_F(Commands, OpensTheSecondModelFormat) {
  const fs::path fixtures = source_folder() / "tests/fixtures";
  const Json scores = Json::parse(succeed(2, {"eval", fixtures / "checkpoint-1/run/model", "--data",
                                              fixtures / "version-1/store.h5", "--json"})
                                      .out);
  EXPECT_EQ(accuracies_in(scores), read_json(fixtures / "checkpoint-1/scores.json"));
}

TEST_F(Commands, OpensTheThirdToFifthModelFormats) {
  const fs::path fixtures = source_folder() / "tests/fixtures";
  for (const char* name :
       {"version-3/individual", "version-3/gmm", "version-4/lowrank", "version-5/lowrank"}) {
    const fs::path fixture = fixtures / name;
    const Json scores = Json::parse(
        succeed(2, {"eval", fixture / "model", "--data", fixtures / "version-1/store.h5", "--json"})
            .out);
    EXPECT_EQ(accuracies_in(scores), read_json(fixture / "scores.json"));
  }
}

}  // namespace
}  // namespace modex::commands_test
