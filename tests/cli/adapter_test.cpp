// The recommended architecture, and what a model rejects.

#include <ATen/ops/equal.h>

#include "cli/teams.h"
#include "data/nlu/import.h"
#include "nn/safetensors.h"
#include "text/unicode.h"
#include "train/nlu/slot_values.h"

namespace modex::adapter_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Adapter : public TeamsTest {
 protected:
  void train_adapters() const {
    train_base({"model.architecture=adapter", "train.protection=2", "model.scratch.width=64",
                "train.epochs=8", "train.label_smoothing=0.1", "train.slot_swaps=0.2"});
  }
  static Json calibration_of(const fs::path& model) {
    return read_json(model / "manifest.json").at("model").at("calibration");
  }
};

TEST_F(Adapter, UpdatesAndCompositionsKeepTheOtherDomainsAndTheCalibration) {
  train_adapters();
  succeed(3, updating(team_rows, "new", {"train.epochs=15"}));
  EXPECT_GT(recall("new", "lists_remove"), 0.5);
  EXPECT_GT(recall("new", "music_play"), 0.5);
  EXPECT_THAT(changed_units("new"), ElementsAre("expert.lists.0", "heads.lists", "router"));

  const auto router_of = [](const fs::path& model) {
    return SafetensorsReader(model / "units/router.safetensors").read("router.weight");
  };
  const auto expect_others_kept = [&](const fs::path& model) {
    // An intent of alarm, the last of weather, and nonsense.
    for (const int row : {0, -2, -1})
      EXPECT_TRUE(at::equal(router_of(model)[row], router_of(base)[row]));
    EXPECT_EQ(calibration_of(model), calibration_of(base));
  };
  expect_others_kept(folder / "new/model");

  succeed(1, updating(corpus("music", {"music"}), "music", {"train.epochs=15"}));
  succeed(1, {"compose", base, "--take", "lists=" + (folder / "new/model").string(),
              "music=" + (folder / "music/model").string(), "--out", folder / "both"});
  expect_others_kept(folder / "both");
  const Json scores =
      Json::parse(succeed(1, {"eval", folder / "both", "--data", team_rows, "--json"}).out);
  EXPECT_GT(scores.at("intent_accuracy"), 0.7);
  EXPECT_GT(calibration_of(base).at("longest_row"), 0);
}

TEST_F(Adapter, AReleaseIsGatedOnWhatItRejects) {
  train_adapters();
  const fs::path rows = folder.write("gate.csv",
                                     "text,intent,split\n"
                                     "wake me at six am,alarm_set,test\n"
                                     "xkqz vbjw qqpf,out_of_scope,test\n"
                                     "zzkv jjqx,out_of_scope,test\n");
  const auto scores = [&](const Arguments& more) {
    Arguments arguments = {"eval", base, "--data", rows, "--json", "--split", "all"};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return Json::parse(succeed(2, arguments).out);
  };
  const Json usual = scores({});
  EXPECT_EQ(usual.at("oos_recall"), 1);
  EXPECT_EQ(usual.at("false_rejections"), 0);
  EXPECT_EQ(usual.at("intent_accuracy"), 1);
  EXPECT_EQ(scores({"--threshold", "0"}).at("oos_recall"), 0);
  EXPECT_EQ(scores({"--threshold", "1"}).at("false_rejections"), 1);

  const auto gate = [&](const fs::path& data, const char* flag, const char* limit) {
    return run_modex(1, {"diff", base, base, "--data", data, "--split", "all", flag, limit});
  };
  EXPECT_EQ(gate(rows, "--min-oos-recall", "100").status, 0);
  EXPECT_EQ(gate(rows, "--max-false-rejections", "0").status, 0);
  const Finished failed = gate(rows, "--max-calibration-error", "0");
  EXPECT_EQ(failed.status, 1);
  EXPECT_THAT(failed.err, HasSubstr("calibration_error is"));
  const Finished blind = gate(old_rows, "--min-oos-recall", "50");
  EXPECT_EQ(blind.status, 2);
  EXPECT_THAT(blind.err, HasSubstr("cannot be checked"));
}

TEST_F(Adapter, ASwappedSlotHasAnotherValueOfItsOwnKind) {
  const NluStore store(
      nlu_store_for(folder.write("swap.csv",
                                 "text,intent,domain,split\n"
                                 "é [from : Åre] to [to : Rio] now,go,trips,train\n"
                                 "[to : São Paulo] from [from : Y],go,trips,train\n"
                                 "call [to : Bob],call,phone,train\n")));
  const SlotValues values(store);
  const Utterance row{"é Åre to Rio now", "trips", "go", {{"from", {2, 5}}, {"to", {9, 12}}}};
  Random random(1);
  EXPECT_EQ(values.swapped(row, 0, random), row);
  std::set<std::string> texts;
  for (int draw = 0; draw < 50; ++draw) {
    const Utterance swapped = values.swapped(row, 1, random);
    const auto value = [&](size_t slot) { return slice(swapped.text, swapped.slots[slot].range); };
    EXPECT_EQ(swapped.text, format_text("é {} to {} now", value(0), value(1)));
    texts.insert(swapped.text);
  }
  EXPECT_THAT(texts, ElementsAre("é Y to Rio now", "é Y to São Paulo now", "é Åre to Rio now",
                                 "é Åre to São Paulo now"));
}

}  // namespace
}  // namespace modex::adapter_test
