#include "checkpoint/model_files.h"

#include "core/json.h"
#include "support/files.h"
#include "support/ranks.h"
#include "support/small_model.h"

namespace modex::model_files_test {
namespace {

using testing::HasSubstr;

class ModelFiles : public testing::Test {
 protected:
  void save(const SmallTrainer::Options& options) {
    SmallTrainer(world(), options).start_saving(writer, {.step = 1, .publish = true});
    writer.finish();
  }
  std::unique_ptr<ShardedNluModel> load_alone() const {
    return ShardedNluModel::load(folder, target().context(alone()));
  }

  /// Lets rank 0 damage a saved model, and returns what loading it then says.
  template <typename Damage>
  std::string error_after(Damage damage) {
    save({});
    return world().channel().from_root("a test", [&] {
      damage();
      return input_error_of([&] { load_alone(); });
    });
  }

  CheckpointManager checkpoints{shared_folder()};
  fs::path folder = checkpoints.model();
  CheckpointWriter writer{checkpoints, {}, world().channel()};
};

TEST_F(ModelFiles, SavedByManyRanksAndLoadedByOne) {
  const SmallTrainer expected(alone(), {});
  for (const int replicas : replica_counts()) {
    save({.replicas = replicas});
    const auto loaded = load_alone();
    EXPECT_TRUE(loaded->spec() == small_spec());
    const NamedTensors weights = weights_of(*loaded);
    for (const auto& [name, tensor] : weights_of(expected.model()))
      EXPECT_TRUE(weights.at(name).equal(tensor)) << name;
  }
}

TEST_F(ModelFiles, DomainNamesNeverBecomePaths) {
  NluSpec spec = small_spec(Architecture::kHybrid, 3);
  spec.domains[0].name = "../../up";
  spec.domains[1].name = "A/b";
  spec.domains[2].name = std::string(400, 'z');
  spec.gates = {{spec.domains[0].name, {0, 1}}};
  save({.spec = spec});
  EXPECT_TRUE(load_alone()->spec() == spec);
  EXPECT_THAT(files_in(folder.parent_path()),
              testing::Each(testing::MatchesRegex(
                  "(model|checkpoints/step-1)/([a-z]+.json|(units|optimizer|tokenizer)/[^/]+)")));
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
}  // namespace modex::model_files_test
