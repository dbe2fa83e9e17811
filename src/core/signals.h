#pragma once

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

}  // namespace modex
