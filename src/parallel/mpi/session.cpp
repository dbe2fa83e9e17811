#include "parallel/mpi/session.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <iostream>
#include <limits>

#include "core/log.h"
#include "parallel/mpi/communicator.h"
#include "parallel/mpi/watchdog.h"

namespace modex {
namespace {

// How long a failed rank waits for the others to notice, before it has the launcher kill them.
constexpr double kGraceSeconds = 4;
// MPI_Abort waits for the launcher, which a host that is cut off cannot reach.
constexpr double kAbortSeconds = 2;
// Many ranks may be loading their libraries from one file server.
constexpr double kStartSeconds = 900;
// The least for leaving, since a timeout that suits a step may not suit that.
constexpr double kLeaveSeconds = 15;

// For the calls of MPI that block.
[[noreturn]] void give_up_waiting(const std::string& what, double seconds) {
  note(format_text("modex: error: MPI waited {:.0f} s for {}; a rank is stuck or cannot be reached",
                   seconds, what));
  report_failure(FailureKind::kLostContact, 1);
  std::_Exit(1);
}

}  // namespace

MpiSession::MpiSession() {
  stay_off_network_if_alone();
  Watchdog watchdog(give_up_waiting);
  watchdog.arm("the other ranks to start", kStartSeconds);
  int provided = 0;
  check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided), "starting");
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  waiter_ = std::make_unique<MpiWaiter>();

  MPI_Comm world = MPI_COMM_NULL;
  MPI_Comm node = MPI_COMM_NULL;
  check_mpi(MPI_Comm_dup(MPI_COMM_WORLD, &world), "starting");
  check_mpi(MPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node), "starting");
  world_ = make_mpi_communicator(world, *waiter_);
  node_ = make_mpi_communicator(node, *waiter_);
}

MpiSession::~MpiSession() = default;

std::string MpiSession::library() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  const std::string_view all = text.data();
  return std::string(all.substr(0, all.find_first_of(",\n")));
}

void MpiSession::set_timeout(double seconds) { waiter_->timeout_seconds = seconds; }

void MpiSession::set_chunk_limit(size_t bytes) { waiter_->chunk_limit = bytes; }

void MpiSession::finish() {
  world_->channel().barrier("the other ranks to finish");
  waiter_->finish_background();
  Watchdog watchdog(give_up_waiting);
  watchdog.arm("the other ranks to leave", std::max(waiter_->timeout_seconds, kLeaveSeconds));
  node_.reset();
  world_.reset();
  MPI_Finalize();
}

void MpiSession::fail(int status, const std::string& message, FailureKind kind) {
  std::cout.flush();
  Watchdog watchdog([status](const std::string&, double) { std::_Exit(status); });
  watchdog.arm("the job to end", (2 * kGraceSeconds) + kAbortSeconds);
  const auto report = [&] {
    note(message);
    report_failure(kind, status);
  };
  const int rank = world_->rank();
  const bool own_failure = !message.empty();
  if (own_failure) waiter_->announce_failure();

  // MPI_MINLOC finds the lowest failed rank, and carries its status along.
  struct {
    int rank;
    int status;
  } first = {own_failure ? rank : std::numeric_limits<int>::max(), status};
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, &first, 1, MPI_2INT, MPI_MINLOC, waiter_->failures(), &request);
  if (MpiWaiter::completes_within(request, kGraceSeconds)) {
    if (first.rank == rank) report();
    // The first rank to exit has the launcher kill the rest, so the message must be out by then.
    MPI_Ibarrier(waiter_->failures(), &request);
    MpiWaiter::completes_within(request, kGraceSeconds);
    // Not MPI_Finalize, which may hang on the operations that were cut short.
    std::_Exit(first.status);
  }
  if (!own_failure || waiter_->lower_rank_failed()) {
    MpiWaiter::completes_within(request, kGraceSeconds);  // That rank's abort should come first.
  }
  if (own_failure) report();
  watchdog.arm("the launcher", kAbortSeconds);
  MPI_Abort(MPI_COMM_WORLD, status);
  std::_Exit(status);
}

}  // namespace modex
