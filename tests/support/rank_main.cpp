// Runs every test on every rank, on the device, precision and communicator that the flags name.

#include <CLI/CLI.hpp>

#include "run/runtime.h"
#include "support/ranks.h"
#include "support/simulated_device.h"
#include "support/small_model.h"
#include "support/target.h"

namespace modex {
namespace {

Communicator* chosen_world = nullptr;

// After a failure the ranks may be out of step, and each later test would wait out its deadline.
class EndAllRanksOnFailure : public testing::EmptyTestEventListener {
  void OnTestEnd(const testing::TestInfo& test) override {
    if (test.result()->Failed()) session().fail(1, format_text("{} failed", test.name()));
  }
};

int run_tests(int argc, char** argv) {
  std::string device = "cpu";
  std::string precision = "fp32";
  std::string communicator = "auto";
  CLI::App flags;
  flags.add_option("--device", device);
  flags.add_option("--precision", precision);
  flags.add_option("--communicator", communicator);
  flags.add_flag("--wide", wide_models());
  flags.parse(argc, argv);
  const bool simulated = device == "simulated";
  const RunConfig config{
      .device = simulated ? DeviceKind::kCpu : named<DeviceKind>(device),
      .precision = named<Precision>(precision),
      .parallel = {.communicator = named<CommunicatorKind>(communicator), .threads = 1}};
  const Runtime runtime(session(), config);
  target() = {simulated ? simulated_device() : runtime.context().device,
              runtime.context().precision};
  const std::unique_ptr<Communicator> stand_in = make_stand_in_world();
  chosen_world = stand_in ? stand_in.get() : runtime.context().world;
  if (world().rank() == 0) {
    std::cout << format_text("{} in {} over {}\n", simulated ? "simulated" : target().device.str(),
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
    const int status = modex::run_tests(argc, argv);
    session.finish();
    return status;
  } catch (const std::exception& error) {
    session.fail(1, error.what());
  }
}
