#pragma once

#include <mpi.h>

#include <functional>
#include <list>
#include <memory>
#include <string_view>
#include <vector>

namespace modex {

/// Throws if an MPI call failed.
void check_mpi(int code, std::string_view what);

/// Nonblocking operations, and the memory that MPI may touch until they end.
struct Transfer {
  std::vector<MPI_Request> requests;
  std::shared_ptr<void> memory;

  MPI_Request* add() { return &requests.emplace_back(MPI_REQUEST_NULL); }
  bool done();
};

/// All waiting happens here, so that no wait outlasts the deadline or a failed peer.
class MpiWaiter {
 public:
  MpiWaiter();

  /// Long at first, because rank 0 may have gigabytes to download.
  double timeout_seconds = 6 * 3600;
  size_t chunk_limit = size_t{1} << 30;

  /// A new transfer. The waiter keeps it until it is done, even if an exception unwinds the caller.
  std::shared_ptr<Transfer> start(std::shared_ptr<void> memory);
  void wait(Transfer& transfer, std::string_view what);
  void wait_until(const std::function<bool()>& ready, std::string_view what);
  /// Waits for the transfers that nobody waits for, such as sends.
  void finish_background();

  /// Makes every other rank's next wait throw PeerFailure.
  void announce_failure();
  bool lower_rank_failed() const;
  /// A communicator that nothing else uses, so it stays in step after a failure.
  MPI_Comm failures() const { return failures_; }
  static bool completes_within(MPI_Request& request, double seconds);

 private:
  bool failure_from(int rank) const;

  MPI_Comm failures_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
  std::list<std::shared_ptr<Transfer>> transfers_;
};

}  // namespace modex
