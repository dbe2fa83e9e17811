#include <algorithm>
#include <sstream>

#include "cli/teams.h"

namespace modex::update_test {
namespace {

using testing::HasSubstr;

class Update : public TeamsTest {};

class UpdateOf : public Update, public testing::WithParamInterface<std::string> {};
INSTANTIATE_TEST_SUITE_P(Modular, UpdateOf,
                         testing::Values("sue", "hybrid", "prototype", "moe", "individual"),
                         [](const auto& test) { return test.param; });

TEST_P(UpdateOf, LearnsAnIntentAndADomainAndLeavesTheRestByteIdentical) {
  // A frozen scratch encoder tells new labels apart only if it is wide enough and has converged.
  train_base({"model.architecture=" + GetParam(), "model.scratch.width=64", "train.epochs=6"});
  const auto before = contents_of(base);
  // On 3 ranks from the teams' own file; on 1 from all rows, which also retrains a classifier.
  for (const auto& [ranks, data] : {std::pair(3, team_rows), {1, example_corpus()}}) {
    const std::string out = format_text("on-{}", ranks);
    const Finished result = succeed(ranks, updating(data, out, {"train.epochs=15"}));
    EXPECT_THAT(result.err, HasSubstr("new intent lists_remove"));
    EXPECT_THAT(result.err, HasSubstr("music (new domain"));
    EXPECT_GT(recall(out, "lists_remove"), 0.5);
    EXPECT_GT(recall(out, "music_play"), 0.5);

    Names changed = changed_units(out);
    const auto of_classifier = std::erase_if(
        changed, [](const std::string& unit) { return unit.starts_with("classifier."); });
    EXPECT_EQ(of_classifier > 0, ranks == 1 && GetParam() != "hybrid" && GetParam() != "prototype");
    Names expected = {"expert.lists.0", "heads.lists", "router"};
    if (GetParam() == "sue") expected.erase(expected.begin());
    EXPECT_EQ(changed, expected);
    for (const char* domain : {"alarm", "lights", "weather"})
      EXPECT_EQ(answers_in(folder / out / "model", domain), answers_in(base, domain));
  }
  EXPECT_EQ(contents_of(base), before);
}

TEST_F(Update, OnSlurpLearnsAnIntentAndADomainFromTheirTeamsRows) {
  const fs::path slurp = real_data_folder() / "massive/en-US.jsonl";
  if (lacks_real_data(slurp)) GTEST_SKIP() << "MODEX_DATA has no " << slurp;
  old_rows = corpus("old", {""}, {"lists_remove", "transport_"}, slurp);
  train_base({"model.scratch.vocabulary=2000", "model.scratch.width=64", "train.batch_size=64"});
  succeed(
      1, updating(corpus("team", {"lists_", "transport_"}, {}, slurp), "new", {"train.epochs=12"}));
  EXPECT_GT(recall("new", "lists_remove"), 0.5);
  EXPECT_GT(recall("new", "transport_ticket"), 0.5);
  EXPECT_THAT(changed_units("new"),
              testing::ElementsAre("expert.lists.0", "heads.lists", "router"));
}

TEST_F(Update, ResumesExactlyAndNeitherRanksNorReuseChangeItsLosses) {
  train_base({"model.router=gmm"});
  succeed(2, updating(team_rows, "whole"));
  succeed(2, updating(team_rows, "parts", {"train.stop_after_steps=21"}));
  EXPECT_THAT(refusal(updating(example_corpus(), "parts")), HasSubstr("other data"));
  succeed(2, updating(team_rows, "parts"));
  EXPECT_EQ(contents_of(folder / "parts/model"), contents_of(folder / "whole/model"));

  succeed(1,
          updating(team_rows, "plain", {"train.reuse_megabytes=0", "train.stop_after_steps=20"}));
  run = folder / "whole";
  const std::vector<double> expected = losses();
  run = folder / "plain";
  const std::vector<double> plain = losses();
  EXPECT_THAT(plain, testing::Pointwise(testing::DoubleNear(1e-4),
                                        std::vector(expected.begin(), expected.begin() + 20)));
}

TEST_F(Update, TrainsOnlyWhatChangedOrIsNamedAndRefusesWhatItCannotDo) {
  train_base({});
  EXPECT_THAT(succeed(2, updating(old_rows, "none")).out, HasSubstr("no change"));
  EXPECT_FALSE(fs::exists(folder / "none"));

  EXPECT_THAT(succeed(1, updating(corpus("fewer", {"alarm"}, {"alarm_query"}), "fewer",
                                  {"--remove-intents", "alarm_query", "train.epochs=3"}))
                  .err,
              HasSubstr("removed intent alarm_query"));
  EXPECT_GT(recall("fewer", "alarm_set"), 0.5);

  EXPECT_THAT(refusal(updating(team_rows, "bad", {"--retrain", "alarm"})),
              HasSubstr("only of: lists, music"));
  EXPECT_THAT(refusal(updating(team_rows, "bad", {"model.router=gmm"})),
              HasSubstr("cannot change the model's structure"));
  EXPECT_THAT(refusal(updating(team_rows, "run/model/new")), HasSubstr("inside the model"));

  succeed(1, {"grow", base, "--experts", "lights=2", "--out", folder / "grown"});
  base = folder / "grown";
  succeed(2, updating(old_rows, "again", {"--retrain", "lights", "train.epochs=1"}));
  EXPECT_THAT(changed_units("again"), testing::ElementsAre("expert.lights.0", "expert.lights.1",
                                                           "gate.lights", "heads.lights"));

  fs::remove(base / "samples.json");
  EXPECT_THAT(refusal(updating(team_rows, "bad")), HasSubstr("no texts of 'alarm'"));
  EXPECT_FALSE(fs::exists(folder / "bad"));
}

TEST_F(Update, TrainsDenseAgainFromTheStartAndNeedsAllDomains) {
  train_base({"model.architecture=dense", "train.epochs=1"});
  EXPECT_THAT(refusal(updating(team_rows, "bad")),
              HasSubstr("the data lacks: alarm, lights, weather"));
  succeed(1, updating(example_corpus(), "again"));
  run = folder / "fresh";
  train_base(
      {"model.architecture=dense", "train.epochs=1", "data.path=" + example_corpus().string()});
  EXPECT_EQ(contents_of(folder / "again/model"), contents_of(run / "model"));
}

TEST_F(Update, TakesAModelOfTheFirstFormat) {
  base = source_folder() / "tests/fixtures/version-1/model";
  const Finished result =
      succeed(1, updating(corpus("music", {"music_play"}), "new",
                          {"train.epochs=1", "--remove-intents", "music_stop"}));
  EXPECT_THAT(result.err, HasSubstr("has not kept its training settings"));
  EXPECT_THAT(changed_units("new"), testing::Not(testing::Contains(testing::StartsWith("layer"))));
}

TEST_F(Update, AGrownModelOfTheSecondFormatKeepsItsRunsSettings) {
  const fs::path old_run = source_folder() / "tests/fixtures/checkpoint-1/run";
  succeed(1, {"grow", old_run / "model", "--experts", "music=2", "--out", folder / "grown"});
  EXPECT_EQ(
      NluDescription::read(folder / "grown").settings.at("train.learning_rate"),
      read_json(old_run / "run.json").at("settings").at("train.learning_rate").get<std::string>());
}

TEST_F(Update, TheClassifierKeepsTheMajorVersionsSettings) {
  train_base({"model.architecture=sue", "train.epochs=2"});
  succeed(1, updating(example_corpus(), "new", {"train.epochs=1"}));
  const fs::path classifier = *fs::directory_iterator(folder / "new/classifiers");
  EXPECT_EQ(read_json(classifier / "run.json").at("settings").at("train.epochs"), "2");
  EXPECT_EQ(read_json(folder / "new/run.json").at("settings").at("train.epochs"), "1");
}

TEST_F(Update, ImpossibleSettingsAreRefusedBeforeTraining) {
  EXPECT_THAT(refusal(training({"model.architecture=moe", "model.router=prototype"})),
              HasSubstr("moe shares no layer"));
  EXPECT_THAT(refusal(training({"model.architecture=sue", "model.mixing=2"})),
              HasSubstr("no feed-forward experts"));
  EXPECT_THAT(refusal(training({"data.timestep=5"})), HasSubstr("from 0 to 4, or all"));
  EXPECT_THAT(refusal(training({"data.timestep=0", "data.path=" + team_rows.string()})),
              HasSubstr("too small"));
  EXPECT_FALSE(fs::exists(run));
}

TEST_F(Update, AModelWithoutItsPrototypesSaysSo) {
  EXPECT_THAT(
      succeed(1, training({"model.architecture=prototype", "train.stop_after_steps=1"})).err,
      HasSubstr("cannot route yet"));
}

}  // namespace
}  // namespace modex::update_test
