#include "checkpoint/model_files.h"

#include "core/json.h"
#include "support/files.h"
#include "support/ranks.h"
#include "support/small_model.h"

namespace modex {
namespace {

using testing::HasSubstr;

class ModelFiles : public testing::Test {
 protected:
  void save(const ShardedModel& model) {
    writer.save(model.registry(), world().channel(),
                [&](const fs::path& staged) { return model.describe(staged); });
  }
  std::unique_ptr<ShardedModel> load_alone() const {
    return ShardedModel::load(folder, target().site(alone()));
  }

  /// Lets rank 0 damage a saved model, and returns what loading it then says.
  template <typename Damage>
  std::string error_after(Damage damage) {
    save(SmallTrainer(world(), {}).model());
    return world().channel().from_root("a test", [&] {
      damage();
      return input_error_of([&] { load_alone(); });
    });
  }

  fs::path folder = shared_folder() / "model";
  ModelWriter writer{folder};
};

TEST_F(ModelFiles, SavedByManyRanksAndLoadedByOne) {
  const SmallTrainer expected(alone(), {});
  for (const int replicas : replica_counts()) {
    save(SmallTrainer(world(), {.replicas = replicas}).model());
    const auto loaded = load_alone();
    EXPECT_TRUE(loaded->spec() == small_spec());
    const NamedTensors weights = weights_of(*loaded);
    for (const auto& [name, tensor] : weights_of(expected.model()))
      EXPECT_TRUE(weights.at(name).equal(tensor)) << name;
  }
}

TEST_F(ModelFiles, AFrozenUnitIsNotWrittenAgain) {
  SmallTrainer trainer(world(),
                       {.trainable = [](const Unit& unit) { return unit.name != "embeddings"; }});
  save(trainer.model());
  const auto written = fs::last_write_time(folder / "units/embeddings.safetensors");
  const std::string layer = read_file(folder / "units/layer.0.safetensors");
  trainer.step(random_examples(1, 8));
  save(trainer.model());
  EXPECT_EQ(fs::last_write_time(folder / "units/embeddings.safetensors"), written);
  EXPECT_TRUE(read_file(folder / "units/layer.0.safetensors") != layer);
  EXPECT_NO_THROW(load_alone());
}

TEST_F(ModelFiles, DomainNamesNeverBecomePaths) {
  ModelSpec spec = small_spec("hybrid", 3);
  spec.domains[0].name = "../../up";
  spec.domains[1].name = "A/b";
  spec.domains[2].name = std::string(400, 'z');
  save(SmallTrainer(world(), {.spec = spec}).model());
  EXPECT_TRUE(load_alone()->spec() == spec);
  EXPECT_THAT(
      files_in(folder.parent_path()),
      testing::Each(testing::MatchesRegex("model/(manifest.json|(units|tokenizer)/[^/]+)")));
}

TEST_F(ModelFiles, ADamagedFileIsNamed) {
  EXPECT_THAT(error_after([&] { flip_bit(folder / "units/expert.d3.0.safetensors", -5); }),
              HasSubstr("expert.d3.0.safetensors is damaged"));
  EXPECT_THAT(error_after([&] { flip_bit(folder / "tokenizer/vocab.txt", -2); }),
              HasSubstr("vocab.txt is damaged"));
  EXPECT_THAT(error_after([&] { fs::remove(folder / "units/router.safetensors"); }),
              HasSubstr("router.safetensors"));
}

TEST_F(ModelFiles, ANewerFormatIsRefused) {
  const auto raise_version = [&] {
    Json manifest = read_json(folder / "manifest.json");
    manifest["version"] = 99;
    write_json(folder / "manifest.json", manifest);
  };
  EXPECT_THAT(error_after(raise_version), HasSubstr("format version 99"));
}

}  // namespace
}  // namespace modex
