#pragma once

#include <string>
#include <vector>

#include "core/json.h"
#include "support/files.h"

namespace modex {

/// A sanitizer's own memory defeats a test that limits or measures memory.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool kSanitized = true;
#else
constexpr bool kSanitized = false;
#endif

using Arguments = std::vector<std::string>;

struct Finished {
  int status = 0;
  std::string out;
  std::string err;
};

/// Runs a program to its end, without a shell.
Finished run_program(const Arguments& command, const std::string& input = "");

/// Runs modex under mpirun, with a list of arguments for each rank.
Finished run_ranks(const std::vector<Arguments>& ranks, const std::string& input = "");

inline Finished run_modex(int ranks, const Arguments& arguments, const std::string& input = "") {
  return run_ranks(std::vector(ranks, arguments), input);
}

std::vector<Json> json_lines(const std::string& text);

/// For tests of the program: a folder to work in, and a cache that is not the user's.
class ProgramTest : public testing::Test {
 protected:
  static fs::path example_corpus() { return source_folder() / "examples/assistant.jsonl"; }
  /// Trains the quickstart config into `run`.
  Arguments training(const Arguments& overrides) const;
  static Finished succeed(int ranks, const Arguments& arguments, const std::string& input = "");
  /// Those of `run`, which must have each step once, from 1.
  std::vector<double> losses() const;

  TemporaryFolder folder;
  fs::path run = folder / "run";

 private:
  ScopedVariable cache_{"MODEX_CACHE", folder / "cache"};
  ScopedVariable hub_cache_{"HF_HUB_CACHE", folder / "hub"};
};

}  // namespace modex
