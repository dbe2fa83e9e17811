#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <map>

#include "support/http_server.h"
#include "support/process.h"

namespace modex::errors_test {
namespace {

using testing::HasSubstr;

class Errors : public ProgramTest {
 protected:
  static void expect_one_message(const Finished& result, const std::string& text, int status = 2) {
    constexpr std::string_view kOurs = "modex: error: ";
    EXPECT_EQ(result.status, status) << result.err;
    EXPECT_THAT(result.err, HasSubstr(kOurs));
    EXPECT_THAT(result.err, HasSubstr(text));
    EXPECT_EQ(result.err.find(kOurs), result.err.rfind(kOurs)) << result.err;
    EXPECT_THAT(result.err, testing::Not(testing::ContainsRegex(
                                "frame #|Signal|terminate called|HDF5-DIAG|MPI_ABORT")));
  }

  void expect_refused(const Arguments& overrides, const std::string& text) const {
    expect_one_message(run_modex(3, training(overrides)), text);
    EXPECT_FALSE(fs::exists(run)) << "a mistake must not leave a run behind";
  }

  std::map<std::string, std::string> run_files() const {
    std::map<std::string, std::string> files;
    for (const std::string& name : files_in(run)) files[name] = read_file(run / name);
    return files;
  }
};

TEST_F(Errors, ConfigTypo) { expect_refused({"train.epocs=1"}, "'train.epocs'"); }

TEST_F(Errors, CudaNeverFallsBackToTheCpu) {
  const ScopedVariable no_gpus("CUDA_VISIBLE_DEVICES", "-1");
  expect_refused({"device=cuda"}, "device is cuda, but there is no GPU to use: ");
  expect_refused({"parallel.communicator=nccl"}, "nccl, which needs GPUs");
}

TEST_F(Errors, AModelTooLargeForTheMachine) {
  const Arguments huge = {"device=cpu", "model.scratch.width=100000",
                          "model.scratch.inner_width=1000000"};
  expect_one_message(run_modex(2, training(huge)), "out of memory: the model's state takes", 1);
  EXPECT_FALSE(fs::exists(run));
}

TEST_F(Errors, ABatchTooLargeForMemoryNamesTheSettingThatFixesIt) {
  if (kSanitized) GTEST_SKIP() << "it concerns memory";
  const auto within_a_gigabyte = [&](const char* accumulation) {
    Arguments command = {"prlimit", "--data=1000000000", build_folder() / "modex"};
    for (const std::string& word :
         training({"device=cpu", "parallel.threads=1", "model.scratch.width=8",
                   "model.scratch.inner_width=20000", "train.batch_size=1000",
                   "train.stop_after_steps=1", accumulation})) {
      command.push_back(word);
    }
    return run_program(command);
  };
  expect_one_message(within_a_gigabyte("train.accumulation_steps=1"),
                     "out of memory on rank 0; lower train.batch_size, or keep it and raise "
                     "train.accumulation_steps",
                     1);
  const Finished mended = within_a_gigabyte("train.accumulation_steps=40");
  EXPECT_EQ(mended.status, 0) << mended.err;
}

TEST_F(Errors, MissingFile) {
  expect_refused({"data.path=absent.jsonl"}, "absent.jsonl: No such file");
}

TEST_F(Errors, MalformedRow) {
  expect_refused(
      {"data.path=" + folder.write("rows.jsonl", massive_row("hi") + "{oops\n").string()},
      "rows.jsonl:2: ");
}

TEST_F(Errors, NoTrainingRows) {
  expect_refused(
      {"data.path=" + folder.write("rows.jsonl", massive_row("hi", "a", "b", "dev")).string()},
      "no training rows");
}

TEST_F(Errors, UnknownEncoderType) {
  folder.write("encoder/config.json", R"({"model_type": "t5"})");
  expect_refused({"model.encoder=" + (folder / "encoder").string()},
                 "config.json: model_type is 't5'");
}

TEST_F(Errors, UnreachableHub) {
  // The address of a server of ours that has just stopped.
  const ScopedVariable endpoint(
      "HF_ENDPOINT", HttpServer([](const std::string&) { return HttpServer::Response{}; }).url());
  const ScopedVariable online("HF_HUB_OFFLINE", "0");
  const ScopedVariable no_proxy("no_proxy", "127.0.0.1");
  expect_refused({"model.encoder=team/model"}, "model.encoder 'team/model': cannot download");
  expect_one_message(run_modex(1, training({"model.encoder=team/model"})),
                     "`modex prepare CONFIG`");
}

TEST_F(Errors, TooManyReplicas) {
  expect_refused({"parallel.replicas=4"}, "parallel.replicas is 4");
}

TEST_F(Errors, BadUsage) {
  expect_one_message(run_modex(2, {"trian"}), "'trian'");
  expect_one_message(run_modex(2, {"train", "config.yaml"}), "--out");
  expect_one_message(
      run_modex(1, {"train", source_folder() / "configs/quickstart.yaml", "--out", ""}), "--out");
  expect_one_message(run_modex(2, {"predict", folder / "absent"}), "manifest.json");
}

TEST_F(Errors, AFailureOnAnyOneRankEndsThemAll) {
  for (int failing = 0; failing < 3; ++failing) {
    std::vector ranks(3, training({}));
    ranks[failing] = training({"--oops"});
    expect_one_message(run_ranks(ranks), "--oops");
  }
}

TEST_F(Errors, AStuckRankIsEndedToo) {
  const fs::path silent = folder / "pipe";  // Rank 0 waits for ever to read its config.
  ASSERT_EQ(::mkfifo(silent.c_str(), 0600), 0);
  const Finished result = run_ranks({{"train", silent, "--out", run}, {"--oops"}, {"--oops"}});
  EXPECT_EQ(result.status, 2);
  ASSERT_THAT(result.err, HasSubstr("--oops"));
  EXPECT_EQ(result.err.find("--oops"), result.err.rfind("--oops")) << result.err;
}

TEST_F(Errors, AFailureInTheMiddleOfTrainingEndsAllRanks) {
  ASSERT_EQ(run_modex(1, training({"train.stop_after_steps=1"})).status, 0);
  fs::remove_all(run / "model");
  fs::remove(run / "metrics.jsonl");
  fs::create_symlink("/dev/full", run / "metrics.jsonl");  // Only rank 0 writes it.
  expect_one_message(run_modex(3, training({})), "No space left", 1);
}

TEST_F(Errors, ANonFiniteLossStopsTheRun) {
  expect_one_message(run_modex(2, training({"train.learning_rate=1e9"})), "not finite", 1);
  EXPECT_FALSE(fs::exists(run / "model"));
}

TEST_F(Errors, ARunIsNeverOverwrittenByAnotherConfigOrOtherData) {
  const Finished first = run_modex(2, training({"train.epochs=1"}));
  ASSERT_EQ(first.status, 0) << first.err;
  const auto before = run_files();
  expect_one_message(run_modex(2, training({"train.epochs=2"})), "train.epochs was 1 and is now 2");
  const fs::path edited =
      folder.write("edited.jsonl", read_file(example_corpus()) + massive_row("one more"));
  expect_one_message(run_modex(2, training({"train.epochs=1", "data.path=" + edited.string()})),
                     "other data");
  const Finished again = run_modex(3, training({"train.epochs=1"}));
  EXPECT_EQ(again.status, 0);
  EXPECT_EQ(again.out, first.out);
  EXPECT_TRUE(run_files() == before);
}

TEST_F(Errors, EditingARunsOwnConfigDoesNotHideTheDifference) {
  ASSERT_EQ(run_modex(1, training({"train.stop_after_steps=1"})).status, 0);
  std::string config = read_file(run / "config.yaml");
  write_file(run / "config.yaml", config.replace(config.find("seed: 1"), 7, "seed: 2"));
  expect_one_message(run_modex(1, {"train", run / "config.yaml", "--out", run}),
                     "seed was 1 and is now 2");
}

TEST_F(Errors, StartingARunWithNoCheckpointAgainKeepsItsModel) {
  ASSERT_EQ(run_modex(2, training({"train.stop_after_steps=25"})).status, 0);
  const std::string manifest = read_file(run / "model/manifest.json");
  fs::remove_all(run / "checkpoints");
  ASSERT_EQ(run_modex(2, training({"train.stop_after_steps=1"})).status, 0);
  EXPECT_EQ(read_file(run / "attempt-1/model/manifest.json"), manifest);
  EXPECT_NE(read_file(run / "model/manifest.json"), manifest);
}

TEST_F(Errors, FilesThatAreNotARunAreLeftAlone) {
  folder.write("run/model/precious", "mine");
  expect_one_message(run_modex(2, training({})), "would be overwritten");
  EXPECT_THAT(files_in(run), testing::ElementsAre("model/precious"));
}

TEST_F(Errors, TwoJobsCannotShareARunFolder) {
  const int lock = ::open(folder.write("run/.lock", "").c_str(), O_RDWR | O_CLOEXEC);
  ASSERT_EQ(::flock(lock, LOCK_EX), 0);
  expect_one_message(run_modex(2, training({})), "another job");
  ::close(lock);
}

}  // namespace
}  // namespace modex::errors_test
