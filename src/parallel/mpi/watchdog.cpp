#include "parallel/mpi/watchdog.h"

namespace modex {

Watchdog::Watchdog(Alarm alarm)
    : alarm_(std::move(alarm)), thread_([this](const std::stop_token& stop) { watch(stop); }) {}

void Watchdog::arm(std::string what, double seconds) {
  const std::scoped_lock lock(mutex_);
  deadline_ = {std::move(what), seconds, {}};
}

void Watchdog::disarm() {
  const std::scoped_lock lock(mutex_);
  deadline_.reset();
}

void Watchdog::watch(const std::stop_token& stop) {
  constexpr auto kInterval = std::chrono::milliseconds(200);
  std::unique_lock lock(mutex_);
  while (!never_.wait_for(lock, stop, kInterval, [&] { return stop.stop_requested(); })) {
    if (!deadline_ || deadline_->waited.seconds() <= deadline_->seconds) continue;
    alarm_(deadline_->what, deadline_->waited.seconds());
    return;
  }
}

}  // namespace modex
