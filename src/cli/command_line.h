#pragma once

#include <string_view>

namespace modex {

class MpiSession;

/// Whether the command of this name saves and stops on a signal.
bool trains(std::string_view command);

/// Runs the command that the arguments name, and returns its exit status. Only `predict` and
/// `serve` can do without a session.
int run_command_line(MpiSession* session, int argc, char** argv);

}  // namespace modex
