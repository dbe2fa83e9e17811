// A program of its own, since a command sets the whole process up for its run.

#include <sstream>

#include "core/json.h"
#include "parallel/mpi/session.h"
#include "run/commands.h"
#include "support/files.h"

namespace modex::library_test {
namespace {

MpiSession* session = nullptr;

TEST(Library, TrainsAndScoresAModelWithoutTheCommandLine) {
  Channel& channel = session->world().channel();
  const TemporaryFolder own;
  const fs::path folder =
      channel.from_root("the test's folder", [&] { return own.path().string(); });
  const ScopedVariable cache("MODEX_CACHE", folder / "cache");
  const std::string corpus = source_folder() / "examples/assistant.jsonl";

  std::ostringstream printed;
  const TrainArguments training{.config = source_folder() / "configs/quickstart.yaml",
                                .out = folder / "run",
                                .overrides = {"data.path=" + corpus, "train.epochs=3"}};
  ASSERT_EQ(run_train(*session, training, printed), 0);

  std::ostringstream scores;
  run_eval(*session, {.model = folder / "run/model", .data = corpus, .json = true}, scores);
  if (channel.is_root()) {
    const Json accuracy = Json::parse(scores.str()).at("intent_accuracy");
    EXPECT_GT(accuracy, 0.5);
    EXPECT_EQ(accuracy, read_json(folder / "run/summary.json").at("test").at("intent_accuracy"));
  }
  channel.barrier("the test's end");
}

}  // namespace
}  // namespace modex::library_test

int main(int argc, char** argv) {
  modex::MpiSession session;
  modex::library_test::session = &session;
  testing::InitGoogleMock(&argc, argv);
  const int status = RUN_ALL_TESTS();
  session.finish();
  return status;
}
