#include "parallel/mpi/session.h"

#include <array>
#include <cstdlib>
#include <iostream>
#include <limits>

#include "core/log.h"
#include "parallel/launcher.h"
#include "parallel/mpi/communicator.h"

namespace modex {
namespace {

// How long a failed rank waits for the others to notice, before it has the launcher kill them.
constexpr double kGraceSeconds = 10;

}  // namespace

MpiSession::MpiSession() {
  stay_off_network_if_alone();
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
  node_.reset();
  world_.reset();
  MPI_Finalize();
}

void MpiSession::fail(int status, const std::string& message) {
  std::cout.flush();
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
    if (first.rank == rank) note(message);
    // The first rank to exit has the launcher kill the rest, so the message must be out by then.
    MPI_Ibarrier(waiter_->failures(), &request);
    MpiWaiter::completes_within(request, kGraceSeconds);
    // Not MPI_Finalize, which may hang on the operations that were cut short.
    std::_Exit(first.status);
  }
  if (!own_failure || waiter_->lower_rank_failed()) {
    MpiWaiter::completes_within(request, kGraceSeconds);  // That rank's abort should come first.
  }
  if (own_failure) note(message);
  MPI_Abort(MPI_COMM_WORLD, status);
  std::_Exit(status);
}

}  // namespace modex
