#include "core/signals.h"

#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <initializer_list>
#include <thread>

#include "core/io/partials.h"

namespace modex {
namespace {

std::atomic<bool> signalled = false;
static_assert(std::atomic<bool>::is_always_lock_free);

/// Stands for an exit with kStoppedStatus.
constexpr int kStop = -1;
/// The signal that the process is to die of, or kStop.
std::atomic<int> ending = 0;
sem_t ending_begun;
/// A server's signals that have not been taken.
sem_t queued;

void end_now(int how) {
  if (how == kStop) ::_exit(kStoppedStatus);
  std::signal(how, SIG_DFL);
  ::kill(::getpid(), how);
}

// A handler may not remove folders, so it wakes a thread.
void begin_ending(int how) {
  ending = how;
  ::sem_post(&ending_begun);
}

void start_ending_thread() {
  [[maybe_unused]] static const bool started = [] {
    ::sem_init(&ending_begun, 0, 0);
    std::thread([] {
      while (::sem_wait(&ending_begun) != 0) continue;
      // A hung disk must not keep the process alive.
      std::thread([] {
        std::this_thread::sleep_for(std::chrono::seconds(5));
        end_now(ending);
      }).detach();
      discard_all_partials();
      end_now(ending);
    }).detach();
    return true;
  }();
}

void set_handler(int number, void (*handler)(int)) {
  struct sigaction action = {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  ::sigaction(number, &action, nullptr);
}

void handle_signals(std::initializer_list<int> numbers, void (*handler)(int)) {
  sigset_t signals;
  ::sigemptyset(&signals);
  for (const int number : numbers) {
    set_handler(number, handler);
    ::sigaddset(&signals, number);
  }
  // A launcher may have blocked them, and a server starts with SIGHUP blocked.
  ::pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

void handle_stop_signals(void (*handler)(int)) {
  handle_signals({SIGUSR1, SIGTERM, SIGINT}, handler);
}

}  // namespace

void tidy_on_fatal_signals() {
  start_ending_thread();
  for (const int number : {SIGHUP, SIGINT, SIGTERM, SIGUSR1}) {
    struct sigaction inherited = {};
    ::sigaction(number, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) set_handler(number, begin_ending);  // As under nohup.
  }
}

void exit_on_stop_signals() {
  start_ending_thread();
  handle_stop_signals([](int) { begin_ending(kStop); });
}

void defer_stop_signals() {
  handle_stop_signals([](int) { signalled = true; });
}

bool stop_signalled() { return signalled; }

void queue_signals() {
  ::sem_init(&queued, 0, 0);
  handle_signals({SIGHUP}, [](int) { ::sem_post(&queued); });
  handle_stop_signals([](int) {
    signalled = true;
    ::sem_post(&queued);
  });
}

Signalled wait_for_signal() {
  while (::sem_wait(&queued) != 0) continue;
  while (::sem_trywait(&queued) == 0) continue;  // One reload serves all that have come.
  return signalled ? Signalled::kStop : Signalled::kReload;
}

}  // namespace modex
