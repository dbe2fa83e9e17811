// A first training either gives a model that is worth having, or says that it has not.

#include "config/load.h"
#include "support/process.h"

namespace modex::safe_training_test {
namespace {

using testing::HasSubstr;
using testing::Not;

class SafeTraining : public ProgramTest {
 protected:
  std::string on_rows(const std::string& rows) const {
    return "data.path=" + folder.write("rows.jsonl", rows).string();
  }
};

TEST_F(SafeTraining, APretrainedEncoderThatCannotReadTheScriptIsRefused) {
  const std::string encoder = "model.encoder=" + (reference_folder() / "small/bert").string();
  const std::string rows = massive_row("ring me") + massive_row("налей мне чаю", "tea", "order");
  const Finished result = run_modex(2, training({on_rows(rows), encoder}));
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("cannot read the domain 'tea': 100% of its words are unknown"));
  EXPECT_FALSE(fs::exists(run));
}

TEST_F(SafeTraining, ARunThatEndsAtChanceSaysSo) {
  EXPECT_THAT(succeed(2, training({"train.epochs=1", "train.learning_rate=0"})).err,
              HasSubstr("at chance"));
  run = folder / "learns";
  EXPECT_THAT(succeed(1, training({"train.epochs=3"})).err, Not(HasSubstr("at chance")));
}

TEST_F(SafeTraining, OneIntentIsRemarkedOnAndNoSlotsHaveNoScore) {
  std::string rows;
  for (int i = 0; i < 9; ++i)
    rows += massive_row(format_text("ring me {}", i), "alarm", "set", i < 7 ? "train" : "test");
  const Finished result = succeed(1, training({on_rows(rows), "train.epochs=2"}));
  EXPECT_THAT(result.err, HasSubstr("only one intent"));
  EXPECT_THAT(result.out, testing::ContainsRegex("slot_f1 +n/a"));
  EXPECT_TRUE(read_json(run / "summary.json").at("test").at("slot_f1").is_null());
  EXPECT_THAT(read_file(run / "report.html"), HasSubstr("<b>n/a</b>test slot F1"));
}

TEST_F(SafeTraining, ASmallBotFitsItsOwnRows) {
  std::string rows;
  for (const char* intent : {"tea", "taxi", "rain", "song", "lamp", "mail"}) {
    for (const char* start : {"about the", "i want a", "what of my", "any", "that", "one more"})
      rows += massive_row(format_text("{} {}", start, intent), "home", intent);
  }
  const fs::path config = folder.write("bot.yaml", "model: {architecture: lowrank}");
  succeed(1, {"train", config, "--out", run, on_rows(rows), "model.scratch.layers=2"});
  const Finished scores = succeed(
      1, {"eval", run / "model", "--data", folder / "rows.jsonl", "--split", "train", "--json"});
  EXPECT_GE(Json::parse(scores.out).at("exact_match"), 0.95);
}

TEST_F(SafeTraining, AScratchEncoderLearnsInItsFirstEpoch) {
  const fs::path slurp = real_data_folder() / "massive/en-US.jsonl";
  if (lacks_real_data(slurp)) GTEST_SKIP() << "MODEX_DATA has no " << slurp;
  succeed(1, {"train", source_folder() / "configs/slurp-tiny.yaml", "--out", run,
              "data.path=" + slurp.string(), "model.architecture=dense", "train.epochs=4",
              "train.stop_after_steps=181"});
  const std::vector<Json> lines = json_lines(read_file(run / "metrics.jsonl"));
  EXPECT_GT(lines.at(180).at("dev").at("intent_accuracy"), 0.7);
}

TEST_F(SafeTraining, AutoTakesTheScheduleThatARunRecorded) {
  succeed(1, training({"train.epochs=2", "train.batch_size=100", "train.stop_after_steps=2"}));
  // As it was before the key existed.
  Json record = read_json(run / "run.json");
  record["settings"].erase("train.min_epochs");
  write_json(run / "run.json", record);
  succeed(2, training({"train.epochs=auto", "train.batch_size=auto", "train.min_epochs=8"}));
  EXPECT_EQ(read_json(run / "summary.json").at("epochs"), 2);
  EXPECT_EQ(load_config(run / "config.yaml").train.batch_size, 100);
  EXPECT_THAT(run_modex(1, training({"train.epochs=3", "train.batch_size=auto"})).err,
              HasSubstr("train.epochs was 2 and is now 3"));
}

}  // namespace
}  // namespace modex::safe_training_test
