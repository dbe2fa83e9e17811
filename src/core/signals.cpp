#include "core/signals.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace modex {
namespace {

std::atomic<bool> signalled = false;
static_assert(std::atomic<bool>::is_always_lock_free);

void handle_stop_signals(void (*handler)(int)) {
  struct sigaction action = {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigset_t signals;
  ::sigemptyset(&signals);
  for (const int number : {SIGUSR1, SIGTERM, SIGINT}) {
    ::sigaction(number, &action, nullptr);
    ::sigaddset(&signals, number);
  }
  ::pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);  // A launcher may have blocked them.
}

}  // namespace

void exit_on_stop_signals() {
  handle_stop_signals([](int) { ::_exit(kStoppedStatus); });
}

void defer_stop_signals() {
  handle_stop_signals([](int) { signalled = true; });
}

bool stop_signalled() { return signalled; }

}  // namespace modex
