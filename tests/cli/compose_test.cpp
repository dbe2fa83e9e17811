#include "cli/teams.h"
#include "nn/safetensors.h"

namespace modex::compose_test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

/// Two teams start from one base: one adds an intent to lists, and the other the domain music.
class Compose : public TeamsTest {
 protected:
  void update_both() const {
    for (const std::string team : {"lists", "music"})
      succeed(1, updating(corpus(team, {team}), team, {"train.epochs=10"}));
  }
  Arguments taking_both(const fs::path& out) const {
    return {"compose", base, "--take", "lists=" + lists.string(), "music=" + music.string(),
            "--out",   out};
  }

  fs::path lists = folder / "lists/model";
  fs::path music = folder / "music/model";
  fs::path both = folder / "both";
};

class ComposeOf : public Compose, public testing::WithParamInterface<std::string> {};
INSTANTIATE_TEST_SUITE_P(Routers, ComposeOf, testing::Values("head", "gmm", "classifier"),
                         [](const auto& router) { return router.param; });

TEST_P(ComposeOf, ShipsBothUpdatesAndEachDomainAnswersAsItsOwnModelDid) {
  train_base({"model.router=" + GetParam(), "model.scratch.width=64", "train.epochs=6"});
  update_both();
  const auto before = contents_of(base);
  EXPECT_THAT(succeed(2, taking_both(both)).out,
              AllOf(HasSubstr("lists: replaced"), HasSubstr("music: added")));
  EXPECT_EQ(contents_of(base), before);
  EXPECT_EQ(answers_in(both, "lists"), answers_in(lists, "lists"));
  EXPECT_EQ(answers_in(both, "music"), answers_in(music, "music"));
  EXPECT_EQ(answers_in(both, "alarm"), answers_in(base, "alarm"));

  const auto alone = make_local_communicator();
  const Names texts = {"take eggs off my shopping list", "play some jazz",
                       "wake me at six on monday"};
  Names intents;
  for (const Prediction& answer : predict(*ShardedNluModel::load(both, {alone.get()}), texts))
    intents.push_back(answer.parse.intent);
  EXPECT_EQ(intents, (Names{"lists_remove", "music_play", "alarm_set"}));

  // Undoing both gives the base back, router and all.
  succeed(1, {"compose", both, "--take", "lists=" + base.string(), "--drop", "music", "--out",
              folder / "undone"});
  EXPECT_EQ(contents_of(folder / "undone"), before);
}

TEST_F(Compose, TakesGrownAndExportedModelsAndTheResultCanBeUpdated) {
  train_base({});
  update_both();
  succeed(1, {"grow", lists, "--experts", "lists=2", "--out", folder / "grown"});
  succeed(1, {"export", music, "--out", folder / "served"});
  lists = folder / "grown";
  music = folder / "served";
  Arguments arguments = taking_both(both);
  EXPECT_THAT(refusal(arguments), AllOf(HasSubstr("texts of 'music'"), HasSubstr("give --data")));
  EXPECT_FALSE(fs::exists(both));
  arguments.insert(arguments.end(), {"--data", example_corpus()});
  succeed(1, arguments);
  EXPECT_EQ(answers_in(both, "lists"), answers_in(lists, "lists"));
  EXPECT_TRUE(fs::exists(both / "units/expert.lists.1.safetensors"));
  succeed(1, {"update", both, "--data", example_corpus(), "--retrain", "alarm", "--out",
              folder / "next", "train.epochs=1"});
}

TEST_F(Compose, RetiresADomainAndRefusesWhatDoesNotFit) {
  train_base({"train.epochs=1"});
  succeed(1, {"compose", base, "--drop", "lights", "--out", both});
  for (const auto& [file, bytes] : contents_of(both))
    EXPECT_EQ((file + bytes).find(file == "samples.json" ? "\"lights\"" : ".lights"),
              std::string::npos);
  const auto router = [](const fs::path& model) {
    return SafetensorsReader(model / "units/router.safetensors").read("router.weight");
  };
  EXPECT_TRUE(router(both).narrow(0, 1, 2).equal(router(base).narrow(0, 2, 2)));

  run = folder / "other";
  train_base({"train.epochs=1", "seed=5"});
  const auto refused = [&](Arguments arguments) {
    arguments.insert(arguments.begin(), {"compose", base, "--out", folder / "refused"});
    return refusal(arguments);
  };
  EXPECT_THAT(refused({"--take", "lists=" + (run / "model").string()}),
              HasSubstr("its shared layers differ: units/embeddings"));
  EXPECT_THAT(refused({"--take", "lights=" + both.string()}), HasSubstr("alarm, lists, weather"));
  EXPECT_THAT(refused({"--drop", "alarm", "lights", "lists", "weather"}), HasSubstr("no domain"));
  flip_bit(both / "units/expert.alarm.0.safetensors", -1);
  EXPECT_THAT(refused({"--take", "alarm=" + both.string()}), HasSubstr("is damaged"));
  EXPECT_FALSE(fs::exists(folder / "refused"));
  EXPECT_THAT(refusal({"compose", base, "--drop", "lights", "--out", both}),
              HasSubstr("would be overwritten"));
}

}  // namespace
}  // namespace modex::compose_test
