#pragma once

#include <iosfwd>
#include <string>
#include <vector>

namespace modex {

class MpiSession;

struct StudyArguments {
  std::string config;
  std::string out;
  std::vector<std::string> overrides;
  /// This command takes every `tasks`th chain, from number `task`.
  int task = 0;
  int tasks = 1;
  /// Print those chains, and train nothing.
  bool list = false;
  /// Fetch and import what they need, and train nothing.
  bool prepare = false;
};

/// All ranks run it. Returns the exit status.
int run_study(MpiSession& session, const StudyArguments& arguments, std::ostream& out);

}  // namespace modex
