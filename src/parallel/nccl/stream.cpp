#include "parallel/nccl/stream.h"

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

}  // namespace

void check_nccl(ncclResult_t result, std::string_view what) {
  if (result == ncclSuccess) return;
  throw LostContact(
      "NCCL failed in {}: {}; NCCL_DEBUG=WARN tells more, and the mpi communicator does "
      "without it",
      what, ncclGetErrorString(result));
}

CommunicationStream::CommunicationStream(std::unique_ptr<SideStream> stream)
    : stream_(std::move(stream)), watchdog_(end_process) {}

ncclComm_t CommunicationStream::join(Channel& channel) {
  constexpr std::string_view kWhat = "forming an NCCL group";
  drain(channel);
  const ncclUniqueId id = channel.from_root(kWhat, [&] {
    ncclUniqueId made{};
    check_nccl(ncclGetUniqueId(&made), kWhat);
    return made;
  });
  ncclComm_t group = nullptr;
  run(channel, kWhat, [&](cudaStream_t /*stream*/) {
    check_nccl(ncclCommInitRank(&group, channel.size(), id, channel.rank()), kWhat);
  });
  groups_.push_back(group);
  drain(channel);
  return group;
}

void CommunicationStream::leave(ncclComm_t group, Channel& channel) noexcept {
  // While another error unwinds, aborting would make the peers report NCCL's error instead of it.
  if (aborted_ || std::uncaught_exceptions() > 0) return;
  try {
    drain(channel);
    std::erase(groups_, group);
    run(channel, "the ranks to leave an NCCL group",
        [&](cudaStream_t /*stream*/) { ncclCommDestroy(group); });
    drain(channel);
  } catch (const std::exception&) {
    aborted_ = true;  // Any later operation fails, and so does the wait for the other ranks to end.
  }
}

std::shared_ptr<SideStream::Mark> CommunicationStream::run(
    Channel& channel, std::string_view what, const std::function<void(cudaStream_t)>& issue) {
  if (aborted_) throw Error("NCCL cannot do {} after an earlier failure", what);
  drop_ended();
  pending_.push_back({std::string(what), channel.timeout_seconds() + kGraceSeconds});
  if (pending_.size() == 1) watch_oldest();
  try {
    stream_->follow_compute();
    issue(static_cast<cudaStream_t>(stream_->handle()));
  } catch (const Error&) {
    abort_all();
    throw;
  }
  return pending_.back().end = stream_->mark();
}

void CommunicationStream::drain(Channel& channel) {
  try {
    while (!pending_.empty()) {
      const std::string what = pending_.front().what;
      const auto moved_on = [&] {
        for (ncclComm_t group : groups_) {
          ncclResult_t state = ncclSuccess;
          check_nccl(ncclCommGetAsyncError(group, &state), what);
          check_nccl(state, what);
        }
        return drop_ended();
      };
      channel.wait_until(moved_on, what);
    }
  } catch (const Error&) {
    abort_all();
    throw;
  }
}

bool CommunicationStream::drop_ended() {
  const size_t before = pending_.size();
  // An operation has no end if queuing it failed.
  while (!pending_.empty() && (!pending_.front().end || pending_.front().end->reached()))
    pending_.pop_front();
  if (pending_.size() < before) watch_oldest();
  return pending_.size() < before;
}

void CommunicationStream::watch_oldest() {
  if (pending_.empty()) return watchdog_.disarm();
  watchdog_.arm(pending_.front().what, pending_.front().seconds);
}

// As one call, since aborting a group waits for the device, which may be stuck in another group.
void CommunicationStream::abort_all() {
  aborted_ = true;
  ncclGroupStart();
  for (ncclComm_t group : std::exchange(groups_, {})) ncclCommAbort(group);
  ncclGroupEnd();
  pending_.clear();
  watch_oldest();
}

}  // namespace modex
