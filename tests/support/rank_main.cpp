// Runs every test on every rank, on the device, precision and communicator that the flags name.

#include <CLI/CLI.hpp>

#include "cli/runtime.h"
#include "support/ranks.h"
#include "support/simulated_device.h"
#include "support/target.h"

namespace modex {
namespace {

Communicator* chosen_world = nullptr;

// After a failure the ranks may be out of step, and each later test would wait out its deadline.
class EndAllRanksOnFailure : public testing::EmptyTestEventListener {
  void OnTestEnd(const testing::TestInfo& test) override {
    if (test.result()->Failed()) session().fail(1, std::format("{} failed", test.name()));
  }
};

RunConfig read_flags(int argc, char** argv) {
  RunConfig config{.device = "cpu", .parallel = {.threads = 1}};
  CLI::App flags;
  flags.add_option("--device", config.device)->check(CLI::IsMember({"cpu", "cuda", "simulated"}));
  flags.add_option("--precision", config.precision)->check(CLI::IsMember({"fp32", "bf16"}));
  flags.add_option("--communicator", config.parallel.communicator)
      ->check(CLI::IsMember({"auto", "mpi", "nccl"}));
  flags.parse(argc, argv);
  return config;
}

int run_tests(RunConfig config) {
  const bool simulated = config.device == "simulated";
  if (simulated) config.device = "cpu";
  const Runtime runtime(session(), config);
  target() = {simulated ? simulated_device() : runtime.site().device, runtime.site().precision};
  const std::unique_ptr<Communicator> stand_in = make_stand_in_world();
  chosen_world = stand_in ? stand_in.get() : runtime.site().world;
  if (world().rank() == 0) {
    std::cout << std::format("{} in {} over {}\n", simulated ? "simulated" : target().device.str(),
                             config.precision, world().name());
  }
  return RUN_ALL_TESTS();
}

}  // namespace

Communicator& world() { return *chosen_world; }

}  // namespace modex

int main(int argc, char** argv) {
  modex::MpiSession& session = modex::session();
  session.set_timeout(60);
  GTEST_FLAG_SET(brief, session.world().rank() > 0);
  testing::InitGoogleMock(&argc, argv);
  try {
    testing::UnitTest::GetInstance()->listeners().Append(new modex::EndAllRanksOnFailure);
    const int status = modex::run_tests(modex::read_flags(argc, argv));
    session.finish();
    return status;
  } catch (const std::exception& error) {
    session.fail(1, error.what());
  }
}
