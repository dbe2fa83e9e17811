
#include <csignal>
#include <filesystem>
#include <iostream>

#include "cli/command_line.h"
#include "core/error.h"
#include "core/quick_exit.h"
#include "core/signals.h"
#include "kernels/errors.h"
#include "parallel/launcher.h"
#include "parallel/mpi/session.h"

namespace modex {
namespace {

constexpr int kFailed = 1;
constexpr int kBadInput = 2;

int run(MpiSession& session, int argc, char** argv) {
  const auto fail = [&](int status, const std::string& message) {
    session.fail(status, "modex: error: " + message);
  };
  try {
    check_world_against_launcher(session.world().size());
    if (session.world().rank() == 0) report_start();
    const int status = run_command_line(session, argc, argv);
    if (!std::cout.flush()) throw Error("cannot write to standard output");
    if (session.world().rank() == 0) report_finish(status);
    session.finish();
    return status;
  } catch (const PeerFailure&) {
    session.fail(kFailed, "");
  } catch (const LostContact& error) {
    session.fail(kFailed, format_text("modex: error: {}", error.what()), FailureKind::kLostContact);
  } catch (const InputError& error) {
    fail(kBadInput, error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    fail(error.code() == std::errc::permission_denied ? kBadInput : kFailed,
         format_text("cannot use {}: {}", error.path1().string(), error.code().message()));
  } catch (const std::exception& error) {
    fail(kFailed, message_of(error));
  }
  return kFailed;
}

}  // namespace
}  // namespace modex

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);  // Lets `predict` see whether more input is waiting.
  std::signal(SIGXFSZ, SIG_IGN);     // A file size limit then gives an error that names the file.
  modex::skip_library_teardown();
  modex::tidy_on_fatal_signals();
  // Before MPI starts, which can take long.
  if (argc > 1 && modex::trains(argv[1])) modex::exit_on_stop_signals();
  try {
    modex::MpiSession session;
    return modex::run(session, argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "modex: error: " << error.what() << '\n';
    return modex::kFailed;
  }
}
