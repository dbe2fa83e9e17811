#include <csignal>
#include <filesystem>
#include <iostream>

#include "cli/command_line.h"
#include "core/error.h"
#include "core/log.h"
#include "core/quick_exit.h"
#include "core/signals.h"
#include "kernels/errors.h"
#include "parallel/launcher.h"
#include "parallel/mpi/session.h"

namespace modex {
namespace {

constexpr int kFailed = 1;
constexpr int kBadInput = 2;

struct Failure {
  int status;
  std::string message;
};

Failure failure_of(const std::exception& error) {
  const std::string prefix = "modex: error: ";
  if (const auto* of_file = dynamic_cast<const std::filesystem::filesystem_error*>(&error)) {
    return {of_file->code() == std::errc::permission_denied ? kBadInput : kFailed,
            prefix + format_text("cannot use {}: {}", of_file->path1().string(),
                                 of_file->code().message())};
  }
  if (dynamic_cast<const InputError*>(&error) != nullptr) return {kBadInput, prefix + error.what()};
  return {kFailed, prefix + message_of(error)};
}

int run_and_flush(MpiSession* session, int argc, char** argv) {
  const int status = run_command_line(session, argc, argv);
  if (!std::cout.flush()) throw Error("cannot write to standard output");
  return status;
}

int run_with_mpi(int argc, char** argv) {
  MpiSession session;
  try {
    check_world_against_launcher(session.world().size());
    if (session.world().rank() == 0) report_start();
    const int status = run_and_flush(&session, argc, argv);
    if (session.world().rank() == 0) report_finish(status);
    session.finish();
    return status;
  } catch (const PeerFailure&) {
    session.fail(kFailed, "");
  } catch (const LostContact& error) {
    session.fail(kFailed, failure_of(error).message, FailureKind::kLostContact);
  } catch (const std::exception& error) {
    const auto [status, message] = failure_of(error);
    session.fail(status, message);
  }
}

/// Several tasks of `predict` need MPI to agree on the one that answers.
bool needs_mpi(std::string_view command) {
  return command != "serve" && (command != "predict" || has_sibling_tasks());
}

}  // namespace
}  // namespace modex

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);  // Lets `predict` see whether more input is waiting.
  std::signal(SIGXFSZ, SIG_IGN);     // A file size limit then gives an error that names the file.
  modex::skip_library_teardown();
  modex::tidy_on_fatal_signals();
  const std::string_view command = argc > 1 ? argv[1] : "";
  // Before MPI starts, which can take long.
  if (modex::trains(command)) modex::exit_on_stop_signals();
  try {
    return modex::needs_mpi(command) ? modex::run_with_mpi(argc, argv)
                                     : modex::run_and_flush(nullptr, argc, argv);
  } catch (const std::exception& error) {
    const auto [status, message] = modex::failure_of(error);
    modex::note(message);
    return status;
  }
}
