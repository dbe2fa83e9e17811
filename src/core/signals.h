#pragma once

#include <cstdint>

namespace modex {

/// The exit status of a run that stopped before its end, and can be resumed.
constexpr int kStoppedStatus = 75;

/// From now on SIGHUP, SIGINT, SIGTERM and SIGUSR1 remove unfinished files before they kill.
void tidy_on_fatal_signals();
/// From now on the last three do so and end the process with kStoppedStatus.
void exit_on_stop_signals();
/// From now on they only make `stop_signalled` true, however often they come.
void defer_stop_signals();
bool stop_signalled();

/// For a server. From now on SIGHUP and the stop signals only end a `wait_for_signal`.
void queue_signals();
enum class Signalled : uint8_t { kReload, kStop };
Signalled wait_for_signal();

}  // namespace modex
