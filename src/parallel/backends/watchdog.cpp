#include "parallel/backends/watchdog.h"

namespace modex {

Watchdog::Watchdog(Alarm alarm)
    : alarm_(std::move(alarm)), thread_([this](const std::stop_token& stop) { watch(stop); }) {}

void Watchdog::begin(std::string what, double seconds) {
  const std::scoped_lock lock(mutex_);
  if (operations_.empty()) since_progress_ = {};
  operations_.push_back({std::move(what), seconds});
}

void Watchdog::queued(std::shared_ptr<SideStream::Mark> mark) {
  const std::scoped_lock lock(mutex_);
  if (!operations_.empty()) operations_.back().mark = std::move(mark);
}

std::optional<std::string> Watchdog::oldest() {
  const std::scoped_lock lock(mutex_);
  drop_finished();
  return operations_.empty() ? std::nullopt : std::optional(operations_.front().what);
}

void Watchdog::forget_all() {
  const std::scoped_lock lock(mutex_);
  operations_.clear();
}

void Watchdog::drop_finished() {
  while (!operations_.empty() && operations_.front().mark && operations_.front().mark->reached()) {
    operations_.pop_front();
    since_progress_ = {};
  }
}

void Watchdog::watch(const std::stop_token& stop) {
  constexpr auto kInterval = std::chrono::milliseconds(200);
  std::unique_lock lock(mutex_);
  while (!never_.wait_for(lock, stop, kInterval, [&] { return stop.stop_requested(); })) {
    try {
      drop_finished();
    } catch (const std::exception&) {
      return;  // The device has failed, which the main thread's next call to it reports.
    }
    if (!operations_.empty() && since_progress_.seconds() > operations_.front().seconds) {
      alarm_(operations_.front().what, since_progress_.seconds());
      return;
    }
  }
}

}  // namespace modex
