#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "core/stopwatch.h"
#include "parallel/backends/side_stream.h"

namespace modex {

/// Keeps the operations that a stream has yet to finish, oldest first.
///
/// The main thread enforces deadlines when it waits for them. But it can also be blocked inside the
/// driver, as when the queue of launches is full behind a collective that never ends. Then this
/// thread raises the alarm. It calls neither MPI nor NCCL.
class Watchdog {
 public:
  using Alarm = std::function<void(const std::string& what, double seconds)>;

  explicit Watchdog(Alarm alarm);

  /// An operation is about to be queued, and should end within `seconds` of its turn.
  void begin(std::string what, double seconds);
  /// It ends at `mark`.
  void queued(std::shared_ptr<SideStream::Mark> mark);
  /// The name of the oldest unfinished operation.
  std::optional<std::string> oldest();
  void forget_all();

 private:
  struct Operation {
    std::string what;
    double seconds = 0;
    std::shared_ptr<SideStream::Mark> mark;
  };

  void drop_finished();
  void watch(const std::stop_token& stop);

  Alarm alarm_;
  std::mutex mutex_;
  std::condition_variable_any never_;
  std::deque<Operation> operations_;
  Stopwatch since_progress_;
  std::jthread thread_;
};

}  // namespace modex
