#include "parallel/nccl/groups.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "core/format.h"
#include "core/log.h"
#include "parallel/launcher.h"

namespace modex {
namespace {

// Leaves the main thread time to report a missed deadline itself, and to end all ranks in order.
constexpr double kGraceSeconds = 5;

[[noreturn]] void end_process(const std::string& what, double seconds) {
  note(format_text(
      "modex: error: NCCL waited {:.0f} s for {}; a rank is stuck, or parallel.timeout_seconds is "
      "too low",
      seconds, what));
  report_failure(FailureKind::kLostContact, 1);
  std::_Exit(1);  // The launcher then ends the other ranks.
}

/// Whether NCCL has carried out the calls on a group. Throws if the group has failed.
bool is_ready(ncclComm_t group, std::string_view what) {
  ncclResult_t state = ncclSuccess;
  check_nccl(ncclCommGetAsyncError(group, &state), what);
  check_nccl(state, what);
  return state == ncclSuccess;
}

}  // namespace

void check_nccl(ncclResult_t result, std::string_view what) {
  if (result == ncclSuccess || result == ncclInProgress) return;
  const std::string problem = format_text(
      "NCCL failed in {}: {}; NCCL_DEBUG=WARN tells more, and the mpi communicator does "
      "without it",
      what, ncclGetErrorString(result));
  // Only these can be a lost peer's doing, and so be worth a restart.
  if (result == ncclRemoteError || result == ncclSystemError) throw LostContact("{}", problem);
  throw Error("{}", problem);
}

NcclGroups::NcclGroups(double join_seconds) : join_seconds_(join_seconds), watchdog_(end_process) {}

ncclComm_t NcclGroups::join(Channel& channel) {
  constexpr std::string_view kWhat = "forming an NCCL group";
  drain(channel);
  const ncclUniqueId id = channel.from_root(kWhat, [&] {
    ncclUniqueId made{};
    check_nccl(ncclGetUniqueId(&made), kWhat);
    return made;
  });
  ncclComm_t group = nullptr;
  call(kWhat, join_seconds_, [&] {
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    const ncclResult_t result =
        ncclCommInitRankConfig(&group, channel.size(), id, channel.rank(), &config);
    if (group != nullptr) groups_.push_back(group);
    check_nccl(result, kWhat);
    const Stopwatch waited;
    channel.wait_until([&] { return is_ready(group, kWhat) || waited.seconds() > join_seconds_; },
                       kWhat);
    if (is_ready(group, kWhat)) return;
    throw LostContact(
        "NCCL did not join the ranks within {} s; check NCCL_SOCKET_IFNAME and the firewall. "
        "NCCL_DEBUG=WARN tells more, and the mpi communicator does without it",
        join_seconds_);
  });
  drop_ended();
  return group;
}

void NcclGroups::leave(ncclComm_t group, Channel& channel) noexcept {
  constexpr std::string_view kWhat = "the ranks to leave an NCCL group";
  // While another error unwinds, aborting would make the peers report NCCL's error instead of it.
  if (aborted_ || std::uncaught_exceptions() > 0) return;
  try {
    drain(channel);
    call(kWhat, channel.timeout_seconds(), [&] {
      check_nccl(ncclCommFinalize(group), kWhat);
      channel.wait_until([&] { return is_ready(group, kWhat); }, kWhat);
      std::erase(groups_, group);
      ncclCommDestroy(group);
    });
    drop_ended();
  } catch (const std::exception&) {
    failure_in_leaving_ = std::current_exception();
    aborted_ = true;  // Any later operation fails, and so does the wait for the other ranks to end.
    pending_.clear();
    watch_oldest();
  }
}

std::shared_ptr<SideStream::Mark> NcclGroups::run(ncclComm_t group, SideStream& stream,
                                                  Channel& channel, std::string_view what,
                                                  const std::function<void(cudaStream_t)>& issue) {
  call(what, channel.timeout_seconds(), [&] {
    stream.follow_compute();
    issue(static_cast<cudaStream_t>(stream.handle()));
    // NCCL's own thread queues the kernel, and the mark must come after it.
    channel.wait_until([&] { return is_ready(group, what); }, what);
  });
  return pending_.back().end = stream.mark();
}

void NcclGroups::call(std::string_view what, double seconds, const std::function<void()>& calls) {
  if (failure_in_leaving_) std::rethrow_exception(failure_in_leaving_);
  if (aborted_) throw Error("NCCL cannot do {} after an earlier failure", what);
  drop_ended();

  pending_.push_back({std::string(what), seconds + kGraceSeconds});
  if (pending_.size() == 1) watch_oldest();
  try {
    calls();
  } catch (const Error&) {
    abort_all();
    throw;
  }
}

void NcclGroups::drain(Channel& channel) {
  while (!pending_.empty())
    wait_until(channel, [&] { return drop_ended(); }, std::string(pending_.front().what));
}

void NcclGroups::wait_until(Channel& channel, const std::function<bool()>& ready,
                            std::string_view what) {
  const auto ready_or_failed = [&] {
    for (ncclComm_t group : groups_) is_ready(group, what);
    return ready();
  };
  try {
    channel.wait_until(ready_or_failed, what);
  } catch (const Error&) {
    abort_all();
    throw;
  }
}

bool NcclGroups::drop_ended() {
  const size_t before = pending_.size();
  // A call that queues nothing has no end.
  while (!pending_.empty() && (!pending_.front().end || pending_.front().end->reached()))
    pending_.pop_front();
  if (pending_.size() < before) watch_oldest();
  return pending_.size() < before;
}

void NcclGroups::watch_oldest() {
  if (pending_.empty()) return watchdog_.disarm();
  watchdog_.arm(pending_.front().what, pending_.front().seconds);
}

// As one call, since aborting a group waits for the device, which may be stuck in another group.
void NcclGroups::abort_all() {
  aborted_ = true;
  ncclGroupStart();
  for (ncclComm_t group : std::exchange(groups_, {})) ncclCommAbort(group);
  ncclGroupEnd();
  pending_.clear();
  watch_oldest();
}

}  // namespace modex
