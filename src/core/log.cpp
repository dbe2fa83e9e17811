#include "core/log.h"

#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <iostream>
#include <mutex>

#include "core/stopwatch.h"

namespace modex {
namespace {

constexpr double kTerminalSeconds = 0.2;
constexpr double kPlainSeconds = 15;
constexpr std::string_view kClearLine = "\r\033[K";

struct Console {
  std::mutex mutex;
  Stopwatch since_output;
  bool progress_shown = false;
  bool terminal = environment("MODEX_TERMINAL").value_or(isatty(STDERR_FILENO) ? "1" : "0") == "1";

  // One write per line, so that lines from several ranks do not interleave.
  void write(std::string_view line, bool replaceable) {
    std::cerr << std::string(progress_shown ? kClearLine : "") + std::string(line) +
                     (replaceable ? "" : "\n");
    progress_shown = replaceable;
    since_output = {};
  }
};

Console& console() {
  static Console instance;
  return instance;
}

}  // namespace

void note(std::string_view line) {
  const std::scoped_lock lock(console().mutex);
  console().write(line, false);
}

void show_progress(std::string_view line) {
  Console& out = console();
  const std::scoped_lock lock(out.mutex);
  const bool first = out.terminal && !out.progress_shown;
  if (first || out.since_output.seconds() >= (out.terminal ? kTerminalSeconds : kPlainSeconds)) {
    out.write(line, out.terminal);
  }
}

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

}  // namespace modex
