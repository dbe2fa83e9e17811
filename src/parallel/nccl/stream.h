#pragma once

#include <nccl.h>

#include <deque>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "parallel/channel.h"
#include "parallel/mpi/watchdog.h"
#include "parallel/nccl/side_stream.h"

namespace modex {

/// Throws if an NCCL call failed.
void check_nccl(ncclResult_t result, std::string_view what);

/// The one stream that all of a rank's NCCL groups share. On it their operations run in the order
/// that they were issued, so two groups cannot wait for each other.
class CommunicationStream {
 public:
  explicit CommunicationStream(std::unique_ptr<SideStream> stream);

  /// A new NCCL group of the ranks of `channel`, which all call this together.
  ncclComm_t join(Channel& channel);
  void leave(ncclComm_t group, Channel& channel) noexcept;

  /// Has `issue` queue an operation behind the computation so far, and returns where it ends.
  std::shared_ptr<SideStream::Mark> run(Channel& channel, std::string_view what,
                                        const std::function<void(cudaStream_t)>& issue);
  /// Waits for all operations. After a missed deadline or an error, it aborts all groups and
  /// throws.
  void drain(Channel& channel);

 private:
  struct Operation {
    std::string what;
    double seconds = 0;
    std::shared_ptr<SideStream::Mark> end;
  };

  /// Forgets the operations that have ended. Returns whether there were any.
  bool drop_ended();
  void watch_oldest();
  void abort_all();

  std::unique_ptr<SideStream> stream_;
  std::vector<ncclComm_t> groups_;
  /// Queued and not yet seen to end, oldest first.
  std::deque<Operation> pending_;
  bool aborted_ = false;
  Watchdog watchdog_;
};

}  // namespace modex
