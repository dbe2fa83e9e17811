#pragma once

#include <nccl.h>

#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "parallel/channel.h"
#include "parallel/mpi/watchdog.h"
#include "parallel/nccl/side_stream.h"

namespace modex {

/// Throws if an NCCL call failed. One that is still in progress has not.
void check_nccl(ncclResult_t result, std::string_view what);

/// All of a rank's NCCL groups, which fail together. They are non-blocking, since only those can be
/// aborted safely. Each has its own stream; all ranks issue their operations in one order, so two
/// groups cannot wait for each other.
class NcclGroups {
 public:
  explicit NcclGroups(double join_seconds);

  /// A new NCCL group of the ranks of `channel`, which all call this together.
  ncclComm_t join(Channel& channel);
  void leave(ncclComm_t group, Channel& channel) noexcept;

  /// Has `issue` queue an operation behind the computation so far, and returns where it ends.
  std::shared_ptr<SideStream::Mark> run(ncclComm_t group, SideStream& stream, Channel& channel,
                                        std::string_view what,
                                        const std::function<void(cudaStream_t)>& issue);
  /// Waits for all operations. After a missed deadline or an error, it aborts all groups and
  /// throws.
  void drain(Channel& channel);
  /// As the channel's, but a group's failure ends it too.
  void wait_until(Channel& channel, const std::function<bool()>& ready, std::string_view what);

 private:
  struct Operation {
    std::string what;
    double seconds = 0;
    std::shared_ptr<SideStream::Mark> end;
  };

  /// Makes calls into NCCL under the watchdog, and aborts all groups if they fail.
  void call(std::string_view what, double seconds, const std::function<void()>& calls);
  /// Forgets the operations that have ended. Returns whether there were any.
  bool drop_ended();
  void watch_oldest();
  void abort_all();

  double join_seconds_;
  std::vector<ncclComm_t> groups_;
  /// Queued and not yet seen to end, oldest first.
  std::deque<Operation> pending_;
  bool aborted_ = false;
  std::exception_ptr failure_in_leaving_;
  Watchdog watchdog_;
};

}  // namespace modex
