// Low-rank models, and updates that protect the router.

#include <ATen/ops/equal.h>

#include "cli/teams.h"
#include "nn/safetensors.h"

namespace modex::low_rank_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

at::Tensor tensor_of(const fs::path& model, const std::string& unit, const std::string& name) {
  return SafetensorsReader(model / "units" / (unit + ".safetensors")).read(name);
}

class LowRank : public TeamsTest {};

TEST_F(LowRank, AProtectedUpdateChangesNothingOfTheOtherDomainsEvenInTheRouter) {
  train_base({"model.architecture=lowrank", "train.protection=2", "model.scratch.width=64",
              "train.epochs=6"});
  succeed(3, updating(team_rows, "new", {"train.epochs=15"}));
  EXPECT_GT(recall("new", "lists_remove"), 0.5);
  EXPECT_GT(recall("new", "music_play"), 0.5);
  EXPECT_THAT(changed_units("new"), ElementsAre("expert.lists.0", "heads.lists", "router"));

  // The rows are alarm, lights, lists, any music, and weather.
  const at::Tensor before = tensor_of(base, "router", "router.weight");
  const auto expect_others_kept = [&](const fs::path& model) {
    const at::Tensor after = tensor_of(model, "router", "router.weight");
    EXPECT_TRUE(at::equal(after.slice(0, 0, 2), before.slice(0, 0, 2)));
    EXPECT_TRUE(at::equal(after[4], before[3]));
  };
  expect_others_kept(folder / "new/model");
  EXPECT_FALSE(at::equal(tensor_of(folder / "new/model", "router", "router.weight")[2], before[2]));

  succeed(1, updating(corpus("music", {"music"}), "music", {"train.epochs=1"}));
  succeed(1, {"compose", base, "--take", "lists=" + (folder / "new/model").string(),
              "music=" + (folder / "music/model").string(), "--out", folder / "both"});
  expect_others_kept(folder / "both");
}

TEST_F(LowRank, TheRankIsPartOfTheStructure) {
  EXPECT_THAT(refusal(training({"model.architecture=hybrid", "model.rank=4"})),
              HasSubstr("not lowrank"));
  train_base({"model.architecture=lowrank", "model.rank=4", "train.epochs=1"});
  EXPECT_THAT(tensor_of(base, "expert.alarm.0", "layer.1.delta.up.weight").sizes(),
              ElementsAre(4, 32));
  EXPECT_THAT(refusal(updating(team_rows, "bad", {"model.rank=5"})), HasSubstr("structure"));
  run = folder / "next";
  EXPECT_THAT(refusal(training({"model.architecture=lowrank", "model.rank=5",
                                "train.start_from=" + base.string()})),
              HasSubstr("its rank is 4"));
}

}  // namespace
}  // namespace modex::low_rank_test
