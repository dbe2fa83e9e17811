// An update must not lose what the model knows, whatever file it is given.

#include <future>

#include "cli/teams.h"

namespace modex::safe_updates_test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class SafeUpdate : public TeamsTest {
 protected:
  /// How many of an intent's rows in the whole corpus a model gives that intent.
  double share_found(const fs::path& model, const std::string& intent) const {
    const Arguments eval = {"eval", model, "--json", "--data", corpus(intent, {intent})};
    return Json::parse(succeed(1, eval).out).at("intent_accuracy");
  }

  fs::path new_intent = corpus("new", {"lists_remove"});
};

TEST_F(SafeUpdate, LosesAnIntentOnlyIfItIsNamed) {
  train_base({"train.epochs=1"});
  EXPECT_THAT(refusal(updating(new_intent, "bad")),
              AllOf(HasSubstr("lists_query"), HasSubstr("--add"), HasSubstr("--remove-intents")));
  EXPECT_THAT(refusal(updating(new_intent, "bad", {"--remove-intents", "lists_query"})),
              AllOf(HasSubstr("would lose"), testing::Not(HasSubstr("lists_query"))));
  EXPECT_THAT(refusal(updating(team_rows, "bad", {"--remove-intents", "lists_qeury"})),
              HasSubstr("names lists_qeury"));
  EXPECT_FALSE(fs::exists(folder / "bad"));

  succeed(1, updating(new_intent, "swapped",
                      {"--add", "--remove-intents", "lists_query", "train.epochs=1"}));
  Arguments diff = {"diff", base, folder / "swapped/model", "--data", new_intent};
  EXPECT_THAT(succeed(1, diff).out, HasSubstr("added intents:\n  lists / lists_remove\n\n"
                                              "removed intents:\n  lists / lists_query\n"));
  diff.emplace_back("--json");
  EXPECT_EQ(Json::parse(succeed(1, diff).out).at("removed_intents").dump(),
            R"([{"domain":"lists","intent":"lists_query"}])");
}

TEST_F(SafeUpdate, AFileOfNewIntentsMustSayWhereItBelongs) {
  train_base({"train.epochs=1"});
  const fs::path rows = folder.write("extra.csv", "text,intent\nfive more minutes,snooze\n");
  for (const Arguments& more : {Arguments{}, {"--add"}})
    EXPECT_THAT(refusal(updating(rows, "bad", more)),
                AllOf(HasSubstr("--domain"), HasSubstr("alarm")));
  EXPECT_THAT(
      succeed(1, updating(rows, "joined", {"--add", "--domain", "Alarm", "train.epochs=1"})).err,
      testing::ContainsRegex("update: alarm .*new intent snooze"));
  EXPECT_THAT(succeed(1, updating(rows, "own", {"--domain", "naps", "train.epochs=1"})).err,
              HasSubstr("naps (new domain"));
}

TEST_F(SafeUpdate, AddingToASmallDomainGivesItTheRowsOfTheWholeFile) {
  train_base({"model.scratch.width=64", "train.epochs=6"});
  succeed(2, updating(new_intent, "added", {"--add", "train.stop_after_steps=20"}));
  succeed(1, updating(new_intent, "added", {"--add"}));
  base = folder / "added/model";
  EXPECT_GT(share_found(base, "lists_remove"), 0.7);
  EXPECT_GT(share_found(base, "lists_query"), 0.7);
  EXPECT_THAT(succeed(1, updating(corpus("all", {"lists"}), "again")).out, HasSubstr("no change"));
  EXPECT_THAT(succeed(1, updating(new_intent, "again", {"--add"})).out, HasSubstr("no change"));

  fs::remove(base / "samples.json");
  EXPECT_THAT(refusal(updating(new_intent, "bad", {"--add"})), HasSubstr("samples.json"));
}

TEST_F(SafeUpdate, AddingToALargeDomainKeepsItsRareLabelsAndItsSize) {
  std::string rows = massive_row("rare [colour : red] thing", "shop", "rare");
  for (int i = 0; i < 900; ++i) rows += massive_row(format_text("buy item {}", i), "shop", "buy");
  old_rows = folder.write("large.jsonl", rows + massive_row("ring me"));
  train_base({"train.epochs=1", "train.batch_size=64"});
  const fs::path more = folder.write("more.jsonl", massive_row("send it back", "shop", "return"));
  succeed(1, updating(more, "added", {"--add", "train.epochs=1"}));
  const Domain shop = NluDescription::read(folder / "added/model").spec.domains.at(1);
  EXPECT_THAT(shop.intents, testing::ElementsAre("buy", "rare", "return"));
  EXPECT_THAT(shop.slots, testing::ElementsAre("colour"));
  EXPECT_EQ(shop.utterances, 902);
}

TEST_F(SafeUpdate, AModelThatKeptNoLabelsLabelsItsOwnSamples) {
  base = source_folder() / "tests/fixtures/version-4/lowrank/model";
  const Names before = NluDescription::read(base).spec.domains.at(0).intents;
  const fs::path more =
      folder.write("more.jsonl", massive_row("five more minutes", "alarm", "zzz"));
  succeed(2, updating(more, "added", {"--add", "train.epochs=3"}));
  EXPECT_EQ(NluDescription::read(folder / "added/model").spec.domains.at(0).intents.size(),
            before.size() + 1);
  EXPECT_GE(share_found(folder / "added/model", "alarm_set"),
            share_found(base, "alarm_set") - 0.25);
}

TEST_F(SafeUpdate, ANewIntentIsLearnedThoughDevIsPerfectFromTheStart) {
  const fs::path teams = source_folder() / "examples/teams";
  succeed(1, training({"data.path=" + teams.string(), "train.epochs=10"}));
  const Names texts = {"snooze for a bit", "snooze it please", "let me snooze", "snooze again"};
  std::string rows = read_file(teams / "alarm.csv");
  std::string lines;
  for (const std::string& text : texts) {
    rows += text + ",alarm_snooze\n";
    lines += text + "\n";
  }
  succeed(1, updating(folder.write("alarm.csv", rows), "new"));
  const Json summary = read_json(folder / "new/summary.json");
  EXPECT_EQ(summary.at("best_epoch"), summary.at("epochs"));
  const auto answers = json_lines(succeed(1, {"predict", folder / "new/model"}, lines).out);
  const auto is_right = [](const Json& one) { return one["intent"]["name"] == "alarm_snooze"; };
  EXPECT_GE(std::ranges::count_if(answers, is_right), 3);
}

TEST_F(SafeUpdate, ItsModelIsWholeThoughTheBaseIsOverwrittenMeanwhile) {
  run = folder / "other";
  train_base({"train.epochs=1", "seed=2"});
  run = folder / "run";
  train_base({"train.epochs=1"});
  const auto shared = read_file(base / "units/layer.0.safetensors");
  const Arguments slow = {"train.epochs=2", "train.batch_size=1", "checkpoint.background=false"};
  auto update =
      std::async(std::launch::async, [&] { succeed(1, updating(team_rows, "new", slow)); });
  // From then on it has loaded the model, and it has a whole epoch to go before its first save.
  while (!fs::exists(folder / "new/run.json") &&
         update.wait_for(std::chrono::milliseconds(1)) == std::future_status::timeout) {
  }
  const auto overwrite = [&] {
    fs::copy(folder / "other/model", base,
             fs::copy_options::recursive | fs::copy_options::overwrite_existing);
  };
  overwrite();
  update.get();
  overwrite();
  EXPECT_EQ(read_file(folder / "new/model/units/layer.0.safetensors"), shared);
  succeed(1, {"predict", folder / "new/model"}, "play jazz\n");
}

TEST_F(SafeUpdate, ADomainThatTheVocabularyCannotReadIsRefused) {
  train_base({"train.epochs=1"});
  const fs::path rows = folder.write("tea.jsonl", massive_row("我想喝一杯绿茶", "tea", "order"));
  EXPECT_THAT(refusal(updating(rows, "bad")), AllOf(HasSubstr("cannot read the domain 'tea': 100%"),
                                                    HasSubstr("xlm-roberta-base")));
  EXPECT_FALSE(fs::exists(folder / "bad"));
}

}  // namespace
}  // namespace modex::safe_updates_test
