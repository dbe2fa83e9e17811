#include "parallel/mpi/waiter.h"

#include <array>
#include <functional>
#include <thread>

#include "core/stopwatch.h"
#include "parallel/mpi/session.h"

namespace modex {
namespace {

// A short wait only yields, to keep latency low. A long one sleeps, to leave the core to others.
bool poll(const std::function<bool()>& ready, double seconds) {
  constexpr double kBusySeconds = 0.1;
  for (const Stopwatch waited; !ready();) {
    const double elapsed = waited.seconds();
    if (elapsed > seconds) return false;
    if (elapsed < kBusySeconds) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
  }
  return true;
}

}  // namespace

void check_mpi(int code, std::string_view what) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  const std::string problem =
      format_text("MPI failed in {}: {}", what, std::string_view(text.data(), length));
  int kind = 0;
  MPI_Error_class(code, &kind);
  // A wrong call would be as wrong after a restart.
  if (kind == MPI_ERR_ARG || kind == MPI_ERR_COUNT || kind == MPI_ERR_TRUNCATE)
    throw Error("{}", problem);
  throw LostContact("{}", problem);
}

bool Transfer::done() {
  int finished = 0;
  check_mpi(MPI_Testall(static_cast<int>(requests.size()), requests.data(), &finished,
                        MPI_STATUSES_IGNORE),
            "a transfer");
  return finished != 0;
}

MpiWaiter::MpiWaiter() {
  check_mpi(MPI_Comm_dup(MPI_COMM_WORLD, &failures_), "starting");
  MPI_Comm_rank(failures_, &rank_);
  MPI_Comm_size(failures_, &size_);
}

std::shared_ptr<Transfer> MpiWaiter::start(std::shared_ptr<void> memory) {
  transfers_.remove_if([](const auto& old) { return old.use_count() == 1 && old->done(); });
  return transfers_.emplace_back(std::make_shared<Transfer>(Transfer{.memory = std::move(memory)}));
}

void MpiWaiter::wait(Transfer& transfer, std::string_view what) {
  wait_until([&] { return transfer.done(); }, what);
}

void MpiWaiter::wait_until(const std::function<bool()>& ready, std::string_view what) {
  const auto ready_or_failed = [&] {
    if (ready()) return true;
    if (failure_from(MPI_ANY_SOURCE)) throw PeerFailure();
    return false;
  };
  if (!poll(ready_or_failed, timeout_seconds)) {
    throw LostContact(
        "rank {} waited over {} s for {}; a rank is stuck, or parallel.timeout_seconds is too low",
        rank_, timeout_seconds, what);
  }
}

void MpiWaiter::finish_background() {
  for (const auto& transfer : transfers_) wait(*transfer, "the last messages to arrive");
  transfers_.clear();
}

void MpiWaiter::announce_failure() {
  Transfer& notices = *transfers_.emplace_back(std::make_shared<Transfer>());
  for (int peer = 0; peer < size_; ++peer) {
    if (peer != rank_) MPI_Isend(nullptr, 0, MPI_BYTE, peer, 0, failures_, notices.add());
  }
}

bool MpiWaiter::failure_from(int rank) const {
  int found = 0;
  MPI_Iprobe(rank, 0, failures_, &found, MPI_STATUS_IGNORE);
  return found != 0;
}

bool MpiWaiter::lower_rank_failed() const {
  for (int peer = 0; peer < rank_; ++peer) {
    if (failure_from(peer)) return true;
  }
  return false;
}

bool MpiWaiter::completes_within(MPI_Request& request, double seconds) {
  const auto completed = [&] {
    int finished = 0;
    return MPI_Test(&request, &finished, MPI_STATUS_IGNORE) == MPI_SUCCESS && finished != 0;
  };
  return poll(completed, seconds);
}

}  // namespace modex
