// Stopping on purpose. Crashes, signals and damage are in tests/faults.

#include "checkpoint/manager.h"
#include "core/hash.h"
#include "core/json.h"
#include "support/process.h"

namespace modex::resume_test {
namespace {

using testing::DoubleNear;
using testing::HasSubstr;
using testing::Pointwise;

class Resume : public ProgramTest {
 protected:
  Finished train(int ranks, Arguments settings, int stop = 0) const {
    settings.push_back(format_text("train.stop_after_steps={}", stop));
    return succeed(ranks, training(settings));
  }

  /// All of a run that does not measure time.
  std::map<std::string, std::string> results() const {
    std::map<std::string, std::string> files;
    for (const std::string& name : files_in(run)) {
      if (name.starts_with("model/") || name.starts_with("checkpoints/"))
        files[name] = sha256_of_file(run / name);
    }
    for (Json line : json_lines(read_file(run / "metrics.jsonl"))) {
      line.erase("seconds");
      line.erase("save_seconds");
      files[format_text("line {:03}", files.size())] = line.dump();
    }
    Json summary = read_json(run / "summary.json");
    summary.erase("seconds");
    files["summary"] = summary.dump();
    return files;
  }
};

// An epoch has 19 steps.
TEST_F(Resume, OnTheSameLayoutEndsBitIdenticalWithDropout) {
  const Arguments settings = {"train.epochs=4", "device=cpu", "checkpoint.keep=1",
                              "model.experts_per_domain.alarm=4", "train.piece_masking=0.1"};
  train(2, settings);
  const auto unbroken = results();
  fs::remove_all(run);
  train(2, settings, 27);
  EXPECT_THAT(train(2, settings, 38).err, HasSubstr("resuming from"));
  train(2, settings, 5);
  EXPECT_EQ(losses().size(), 38) << "a stop that has passed takes no step";
  train(2, settings);
  EXPECT_EQ(results(), unbroken);
}

TEST_F(Resume, AutoPrecisionFollowsTheProcessorButARunKeepsItsOwn) {
  const auto recorded = [&] { return read_json(run / "run.json")["settings"]["precision"]; };
  {
    const ScopedVariable best("MODEX_MAX_CPU_ISA", "avx512_bf16");
    train(1, {"device=cpu", "precision=auto"}, 1);
    const bool has_bf16 = read_file("/proc/cpuinfo").find("avx512_bf16") != std::string::npos;
    EXPECT_EQ(recorded(), has_bf16 ? "bf16" : "fp32");
  }
  const ScopedVariable without_bf16("MODEX_MAX_CPU_ISA", "avx2");
  fs::remove_all(run);
  train(1, {"device=cpu", "precision=bf16"}, 6);
  const std::vector<double> unbroken = losses();
  fs::remove_all(run);
  train(1, {"device=cpu", "precision=bf16"}, 3);
  train(1, {"device=cpu", "precision=auto"}, 6);
  EXPECT_EQ(losses(), unbroken);
  EXPECT_EQ(recorded(), "bf16");
  EXPECT_THAT(run_modex(1, training({"device=cpu", "precision=fp32"})).err,
              HasSubstr("precision was bf16 and is now fp32"));
}

TEST_F(Resume, FromFourRanksOnThreeAndOnOneGivesTheSameNextLosses) {
  const Arguments settings = {"model.dropout=0", "model.experts_per_domain.music=2",
                              "parallel.replicas=2"};
  train(4, settings, 12);
  const fs::path stopped = folder / "stopped";
  fs::copy(run, stopped, fs::copy_options::recursive);
  fs::remove_all(run);
  train(4, settings, 32);
  const std::vector<double> unbroken = losses();
  ASSERT_EQ(unbroken.size(), 32);
  for (const int ranks : {3, 1}) {
    fs::remove_all(run);
    fs::copy(stopped, run, fs::copy_options::recursive);
    train(ranks, {settings[0], settings[1]}, 32);
    EXPECT_THAT(losses(), Pointwise(DoubleNear(1e-4), unbroken)) << ranks << " ranks";
  }
}

TEST_F(Resume, KeepsItsPatienceAndItsBestModel) {
  const Arguments settings = {"train.learning_rate=0", "train.patience=2", "checkpoint.keep=1"};
  train(1, settings, 45);
  const std::string best = read_file(run / "model/manifest.json");
  fs::remove_all(run / "model");
  train(1, settings, 46);
  EXPECT_EQ(read_file(run / "model/manifest.json"), best);
  EXPECT_THAT(CheckpointManager(run).steps(), testing::ElementsAre(46, 38));
  // The first epoch's score is never passed.
  EXPECT_THAT(train(1, settings).err, HasSubstr("stopped early"));
  EXPECT_EQ(read_json(run / "summary.json")["epochs"], 3);
}

TEST_F(Resume, MendsADamagedFrozenFileAndOtherwiseNeedsNoEncoder) {
  fs::copy(reference_folder() / "small/bert", folder / "encoder");
  const fs::path config = folder.write("config.yaml", "model: {encoder: encoder}");
  const auto train_until = [&](int step) {
    return succeed(2, {"train", config, "--out", run, "data.path=" + example_corpus().string(),
                       format_text("train.stop_after_steps={}", step)});
  };
  train_until(2);
  train_until(4);
  flip_bit(run / "checkpoints/step-4/units/embeddings.safetensors", -1);
  EXPECT_THAT(
      train_until(6).err,
      testing::AllOf(HasSubstr("embeddings.safetensors is damaged"),
                     HasSubstr("resuming from " + CheckpointManager(run).checkpoint(4).string())));
  fs::remove_all(folder / "encoder");
  train_until(8);
  EXPECT_EQ(losses().size(), 8);
  EXPECT_EQ(fs::hard_link_count(run / "model/units/embeddings.safetensors"), 3);
}

TEST_F(Resume, NamesWhatHasChanged) {
  train(1, {}, 2);
  const auto refusal = [&](const std::string& setting) {
    const Finished result = run_modex(1, training({setting}));
    EXPECT_EQ(result.status, 2);
    return result.err;
  };
  EXPECT_THAT(refusal("model.experts_per_domain.alarm=2"),
              HasSubstr("model.experts_per_domain.alarm was absent and is now 2"));
  const fs::path edited =
      folder.write("edited.jsonl", read_file(example_corpus()) + massive_row("one more"));
  EXPECT_THAT(refusal("data.path=" + edited.string()),
              testing::AllOf(HasSubstr("domain 'alarm' was "),
                             HasSubstr("the train split was 600 rows and is now 601 rows")));
  EXPECT_EQ(losses().size(), 2);
}

// This run never changes: every later release must resume it, and go on alike.
TEST_F(Resume, TheFirstCheckpointFormatAndRefusesALaterOne) {
  const fs::path fixtures = source_folder() / "tests/fixtures";
  fs::copy(fixtures / "checkpoint-1/run", run, fs::copy_options::recursive);
  const Arguments command = {"train",
                             run / "config.yaml",
                             "--out",
                             run,
                             "train.stop_after_steps=0",
                             "data.path=" + (fixtures / "version-1/store.h5").string()};
  const fs::path record =
      CheckpointManager(run).checkpoint(CheckpointManager(run).steps().at(0)) / "checkpoint.json";
  const Json original = read_json(record);
  Json later = original;
  later["version"] = 99;
  write_json(record, later);
  const Finished refused = run_modex(1, command);
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("format version 99"));

  write_json(record, original);
  EXPECT_THAT(succeed(2, command).err, HasSubstr("resuming from"));
  const std::vector<double> expected = read_json(fixtures / "checkpoint-1/losses.json");
  EXPECT_THAT(losses(), Pointwise(DoubleNear(1e-4), expected));
}

}  // namespace
}  // namespace modex::resume_test
