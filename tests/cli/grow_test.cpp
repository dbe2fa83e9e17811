#include "checkpoint/manager.h"
#include "cli/accuracies.h"
#include "core/json.h"
#include "support/process.h"

namespace modex::grow_test {
namespace {

using testing::HasSubstr;

class Grow : public ProgramTest {
 protected:
  fs::path grow(const fs::path& model, const Arguments& experts) {
    const fs::path out = folder / format_text("grown-{}", ++grown_);
    Arguments command = {"grow", model, "--out", out, "--experts"};
    command.insert(command.end(), experts.begin(), experts.end());
    succeed(1, command);
    return out;
  }

  static void expect_same_answers(const fs::path& model, const fs::path& grown) {
    std::string texts;
    for (const Json& row : json_lines(read_file(example_corpus())))
      texts += row["utt"].get<std::string>() + "\n";
    const Json before = Json(json_lines(succeed(1, {"predict", model}, texts).out)).flatten();
    const Json after = Json(json_lines(succeed(1, {"predict", grown}, texts).out)).flatten();
    ASSERT_EQ(after.size(), before.size());
    ASSERT_GT(before.size(), 840);
    for (auto was = before.begin(), is = after.begin(); was != before.end(); ++was, ++is) {
      if (was->is_number_float()) {
        ASSERT_NEAR(is->get<double>(), was->get<double>(), 1e-4) << was.key();
      } else {
        ASSERT_EQ(*is, *was) << was.key();
      }
    }
  }

  /// Over the whole run.
  std::vector<int64_t> tokens_by_expert(const std::string& domain) const {
    std::vector<int64_t> sums;
    for (const Json& line : json_lines(read_file(run / "metrics.jsonl"))) {
      if (!line.contains("loss")) continue;
      const std::vector<int64_t> tokens = line.at("expert_usage").at(domain);
      sums.resize(tokens.size());
      std::ranges::transform(sums, tokens, sums.begin(), std::plus{});
    }
    return sums;
  }

  static std::string expert(const fs::path& model, const std::string& name) {
    return read_file(model / "units" / ("expert." + name + ".safetensors"));
  }

 private:
  int grown_ = 0;
};

TEST_F(Grow, AModelAnswersAsBeforeAndItsCopiesThenDiverge) {
  const Arguments settings = {"train.epochs=2", "model.top_k=2"};
  succeed(1, training({settings[0], settings[1], "model.experts_per_domain.music=3"}));
  const fs::path grown = grow(run / "model", {"alarm=3", "music=5"});
  expect_same_answers(run / "model", grown);
  EXPECT_TRUE(expert(grown, "music.4") == expert(run / "model", "music.1"));

  run = folder / "second";
  succeed(2, training({settings[0], "train.start_from=" + grown.string()}));
  EXPECT_LT(losses().at(0), 5) << "a new model starts above 10";
  EXPECT_THAT(tokens_by_expert("music"),
              testing::AllOf(testing::SizeIs(5), testing::Each(testing::Gt(0))));
  EXPECT_TRUE(expert(run / "model", "music.4") != expert(run / "model", "music.1"));
  EXPECT_TRUE(expert(run / "model", "alarm.0") != expert(run / "model", "alarm.2"));
}

TEST_F(Grow, ACheckpointGoesOnFromItsStepWithItsMoments) {
  const Arguments settings = {"train.epochs=3", "model.experts_per_domain.music=2",
                              "checkpoint.every_steps=25", "checkpoint.keep=9"};
  succeed(1, training(settings));
  const std::vector<double> unbroken = losses();
  const fs::path checkpoint = CheckpointManager(run).checkpoint(25);
  const fs::path grown = grow(checkpoint, {"alarm=2", "music=5"});
  expect_same_answers(checkpoint, grown);
  EXPECT_TRUE(read_file(grown / "optimizer/expert.music.3.safetensors") ==
              read_file(checkpoint / "optimizer/expert.music.1.safetensors"));

  run = folder / "second";
  const std::string start = "train.start_from=" + grown.string();
  EXPECT_THAT(run_modex(1, training({start, settings[1]})).err, HasSubstr("2 experts for 'alarm'"));
  EXPECT_THAT(run_modex(1, training({start, "seed=2"})).err, HasSubstr("seed was 1 and is now 2"));
  EXPECT_THAT(run_modex(1, training({start, "train.epochs=1"})).err,
              HasSubstr("raise train.epochs"));
  EXPECT_FALSE(fs::exists(run));
  succeed(3, training({start, settings[0], "train.stop_after_steps=30"}));
  fs::remove_all(grown);  // The run has a checkpoint of its own now.
  succeed(1, training({start, settings[0]}));

  const std::vector<Json> lines = json_lines(read_file(run / "metrics.jsonl"));
  EXPECT_EQ(lines.at(0)["step"], 26);
  EXPECT_NEAR(lines.at(0)["loss"], unbroken.at(25), 0.01) << "only the balance loss differs";
  EXPECT_EQ(read_json(run / "summary.json")["steps"], 57);
  EXPECT_THAT(tokens_by_expert("music"),
              testing::AllOf(testing::SizeIs(5), testing::Each(testing::Gt(0))));
  EXPECT_TRUE(expert(run / "model", "music.3") != expert(run / "model", "music.1"));
}

TEST_F(Grow, AFirstFormatModelAndNeverOverwrites) {
  const fs::path fixtures = source_folder() / "tests/fixtures/version-1";
  const fs::path grown = grow(fixtures / "model", {"alarm=2"});
  const Finished scored = succeed(2, {"eval", grown, "--data", fixtures / "store.h5", "--json"});
  EXPECT_EQ(accuracies_in(Json::parse(scored.out)), read_json(fixtures / "scores.json"));
  const auto refusal = [&](const std::string& experts, const fs::path& out) {
    const Finished result = run_modex(1, {"grow", grown, "--experts", experts, "--out", out});
    EXPECT_EQ(result.status, 2);
    return result.err;
  };
  EXPECT_THAT(refusal("alarm=3", grown), HasSubstr("would be overwritten"));
  EXPECT_THAT(refusal("alarm=0", run), HasSubstr("whole number from 1"));
  flip_bit(grown / "units/expert.music.0.safetensors", -1);
  EXPECT_THAT(refusal("alarm=3", run), HasSubstr("expert.music.0.safetensors is damaged"));
  EXPECT_FALSE(fs::exists(run));
  EXPECT_THAT(run_modex(1, training({"train.start_from=" + grown.string()})).err,
              HasSubstr("it lacks the data's intent"));
}

}  // namespace
}  // namespace modex::grow_test
