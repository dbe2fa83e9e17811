#include "serve/connections.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

namespace modex {
namespace {

/// How often a wait looks whether the server is stopping.
constexpr int kGlanceMilliseconds = 250;
/// A closing connection reads on for so long, unless its client pauses for a glance.
constexpr std::chrono::seconds kLingerTime{5};

bool would_block() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

size_t Connections::size() const {
  const std::scoped_lock lock(mutex_);
  return open_.size();
}

Connection::Connection(Connections& all, int socket) : all_(&all), socket_(socket) {
  const std::scoped_lock lock(all.mutex_);
  all.open_.push_back(this);
  if (all.open_.size() <= all.most_) return;
  // It is the newcomer itself if the server is working for all the others.
  const auto idlest = std::ranges::min_element(all.open_, {}, [](const Connection* one) {
    return std::pair(one->state_ == State::kWorking, one->since_);
  });
  (*idlest)->evict();
  all.open_.erase(idlest);
}

Connection::~Connection() {
  {
    const std::scoped_lock lock(all_->mutex_);
    all_->open_.remove(this);
  }
  // Closing with bytes unread resets the connection, and the client might lose its refusal.
  ::shutdown(socket_, SHUT_WR);
  std::array<char, 16384> unread{};
  pollfd readable{socket_, POLLIN, 0};
  // Those that made room come in floods, and would hold up the newcomers.
  const Clock::time_point deadline =
      Clock::now() + (evicted_ ? std::chrono::milliseconds(kGlanceMilliseconds) : kLingerTime);
  while (Clock::now() < deadline && ::poll(&readable, 1, kGlanceMilliseconds) > 0 &&
         ::recv(socket_, unread.data(), unread.size(), MSG_DONTWAIT) > 0) {
  }
  ::close(socket_);
}

void Connection::enter(State state) {
  const std::scoped_lock lock(all_->mutex_);
  state_ = state;
  since_ = Clock::now();
}

// Its thread wakes at once if it waits for a request, and otherwise at its next glance.
void Connection::evict() {
  evicted_ = true;
  ::shutdown(socket_, SHUT_RD);
}

bool Connection::wait_for(short event) {
  for (pollfd wanted{socket_, event, 0}; !evicted_;) {
    const bool idle = state_ == State::kIdle;
    const bool last_glance = idle && all_->draining();
    if (Clock::now() > since_ + (idle ? kIdleTime : kTransferTime)) {
      timed_out_ = !idle;
      return false;
    }
    if (::poll(&wanted, 1, kGlanceMilliseconds) > 0) return true;
    if (last_glance) return false;
  }
  return false;
}

bool Connection::receive() {
  constexpr size_t kBlock = 16384;
  std::array<char, kBlock> block;
  while (!ended_ && wait_for(POLLIN)) {
    const ssize_t count = ::recv(socket_, block.data(), block.size(), MSG_DONTWAIT);
    if (count < 0 && would_block()) continue;
    if (count <= 0) break;
    input_.assign(block.data(), count);
    taken_ = 0;
    return true;
  }
  ended_ = true;
  return false;
}

bool Connection::await_request() {
  enter(State::kIdle);
  if (taken_ == input_.size() && !receive()) return false;
  enter(State::kReading);
  return true;
}

ssize_t Connection::read(char* bytes, size_t most) {
  // A client may be waiting for "100 Continue".
  if (taken_ == input_.size() && !(flush() && receive())) return evicted_ || timed_out_ ? -1 : 0;
  const size_t count = input_.copy(bytes, most, taken_);
  taken_ += count;
  return static_cast<ssize_t>(count);
}

bool Connection::flush() {
  const std::string bytes = std::exchange(output_, {});
  if (!bytes.empty() && state_ == State::kWorking) enter(State::kWriting);
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t count = ::send(socket_, rest.data(), rest.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count > 0) {
      rest.remove_prefix(count);
    } else if (!would_block() || !wait_for(POLLOUT)) {
      ended_ = true;
      return false;
    }
  }
  return true;
}

}  // namespace modex
