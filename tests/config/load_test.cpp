#include "config/load.h"

#include "config/keys.h"
#include "support/files.h"

namespace modex::load_test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Config : public testing::Test {
 protected:
  RunConfig load(const std::string& yaml, const std::vector<std::string>& overrides = {}) const {
    return load_config(folder.write("c.yaml", yaml), overrides);
  }
  std::string error_for(const std::string& yaml,
                        const std::vector<std::string>& overrides = {}) const {
    return input_error_of([&] { load(yaml, overrides); });
  }

  TemporaryFolder folder;
};

TEST_F(Config, OverridesBeatTheFile) {
  const RunConfig config = load("train:\n  epochs: 3\n  batch_size: 8\nmodel.dropout: 0\n",
                                {"train.epochs=5", "data.path=a=b"});
  EXPECT_EQ(config.train.epochs, 5);
  EXPECT_EQ(config.train.batch_size, 8);
  EXPECT_EQ(config.model.dropout, 0);
  EXPECT_EQ(config.data.path, "a=b");
}

TEST_F(Config, AFlagIsTrueOrFalseInAnyCase) {
  EXPECT_FALSE(load("checkpoint: {background: False}").checkpoint.background);
  EXPECT_THAT(error_for("checkpoint: {background: maybe}"), HasSubstr("true, false"));
}

TEST_F(Config, PathsAreFoundBesideTheFileOrUnderHome) {
  const fs::path data = folder.write("rows.jsonl", "");
  EXPECT_EQ(load("data: {path: rows.jsonl}").data.path, data);
  const ScopedVariable home("HOME", folder.path());
  EXPECT_EQ(load("", {"data.path=~/rows.jsonl"}).data.path, data);
  EXPECT_EQ(load("", {"train.classifiers=~/new"}).train.classifiers, folder / "new");
  EXPECT_EQ(load("train: {classifiers: new}").train.classifiers, folder / "new");
}

TEST_F(Config, TheResolvedFormReadsBackTheSame) {
  for (const std::string path : {"null", "a: b #c", "~", "*x", "7"}) {
    const RunConfig config = load("", {"train.learning_rate=0.30000000000000004",
                                       "data.path=" + path, "seed=18446744073709551615"});
    const RunConfig again = load(config_to_yaml(config));
    EXPECT_THAT(config_differences(result_settings(config), again), testing::IsEmpty());
    EXPECT_EQ(again.data.path, path);
  }
}

TEST_F(Config, ExpertsAreSetForAllOrByDomain) {
  const RunConfig config =
      load("model:\n  experts_per_domain: {default: auto, smart.home: 3, 7: 2}",
           {"model.experts_per_domain.smart=4"});
  EXPECT_EQ(config.model.experts_per_domain, ModelConfig::kAuto);
  const std::map<std::string, int> expected = {{"7", 2}, {"smart", 4}, {"smart.home", 3}};
  EXPECT_EQ(config.model.experts_of_domain, expected);
  EXPECT_EQ(load(config_to_yaml(config)).model.experts_of_domain, expected);
  EXPECT_EQ(load("model: {experts_per_domain: 2}").model.experts_per_domain, 2);
  EXPECT_THAT(error_for("", {"model.experts_per_domain.a=0"}), HasSubstr("from 1 to 256, or auto"));
  EXPECT_THAT(config_differences(result_settings(config), load("")), testing::SizeIs(4));
}

TEST_F(Config, MistakesNameTheKeyAndTheLine) {
  EXPECT_THAT(
      error_for("seed: 1\ntrain:\n  epocs: 3\n"),
      AllOf(HasSubstr("c.yaml:3: unknown config key 'train.epocs'"), HasSubstr("'train.epochs'?")));
  EXPECT_THAT(error_for("", {"epochs=3"}), HasSubstr("'train.epochs'?"));
  EXPECT_THAT(error_for("train: {epochs: 2.5}"),
              HasSubstr("train.epochs is '2.5', but must be a whole number"));
  EXPECT_THAT(error_for("", {"model.dropout=nan"}), HasSubstr("model.dropout"));
  EXPECT_THAT(error_for("", {"train.batch_size=0"}), HasSubstr("train.batch_size"));
  EXPECT_THAT(error_for("", {"model.architecture=big"}), HasSubstr("dense, sue, hybrid"));
  EXPECT_THAT(error_for("", {"data.path="}), HasSubstr("key=value"));
  EXPECT_THAT(error_for("", {"train.epochs"}), HasSubstr("key=value"));
  EXPECT_THAT(error_for("", {"model.scratch.heads=5"}), HasSubstr("multiple of"));
  EXPECT_THAT(error_for("seed: 1\nseed: 2\n"), HasSubstr("c.yaml:2: seed is set twice"));
  EXPECT_THAT(error_for("seed: [1]"), HasSubstr("single value"));
  EXPECT_THAT(error_for("train: 3"), HasSubstr("section"));
  EXPECT_THAT(error_for("train: &a {scratch: *a}"), HasSubstr("something that holds it"));
  EXPECT_THAT(error_for("seed: 1\ntrain: {"), HasSubstr("c.yaml:2"));
}

TEST(ShippedConfigs, AllLoad) {
  const std::vector<std::string> names = files_in(source_folder() / "configs");
  EXPECT_GE(names.size(), 4);
  for (const std::string& name : names) {
    if (name.starts_with("study-")) continue;  // Study.TheShippedStudiesPlan has these.
    EXPECT_NO_THROW(load_config(source_folder() / "configs" / name)) << name;
  }
}

TEST(ConfigReference, ListsEveryKey) {
  const std::string page = read_file(source_folder() / "docs/configuration.md");
  RunConfig config;
  for (const ConfigKey& key : config_keys(config))
    EXPECT_NE(page.find("`" + key.name + "`"), std::string::npos) << key.name;
}

}  // namespace
}  // namespace modex::load_test
