#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "core/stopwatch.h"

namespace modex {

/// A deadline that holds while the main thread is blocked inside a library, as when the GPU's queue
/// of launches is full behind a collective that never ends. Its thread calls no library at all,
/// since the blocked call may hold that library's locks.
class Watchdog {
 public:
  using Alarm = std::function<void(const std::string& what, double seconds)>;

  explicit Watchdog(Alarm alarm);

  /// Raises the alarm unless this or `disarm` is called again within `seconds`.
  void arm(std::string what, double seconds);
  void disarm();

 private:
  struct Deadline {
    std::string what;
    double seconds = 0;
    Stopwatch waited;
  };

  void watch(const std::stop_token& stop);

  Alarm alarm_;
  std::mutex mutex_;
  std::condition_variable_any never_;
  std::optional<Deadline> deadline_;
  std::jthread thread_;
};

}  // namespace modex
