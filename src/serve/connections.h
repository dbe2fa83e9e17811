#pragma once

#include <atomic>
#include <chrono>
#include <list>
#include <mutex>
#include <string>
#include <string_view>

namespace modex {

class Connection;

/// A server's open connections. When there are too many, the one that has waited longest for its
/// client makes room, so slow clients cannot shut the others out.
class Connections {
 public:
  explicit Connections(size_t most) : most_(most) {}

  size_t size() const;
  /// From now on, a connection waits only briefly for another request.
  void drain() { draining_ = true; }
  bool draining() const { return draining_; }

 private:
  friend class Connection;

  size_t most_;
  mutable std::mutex mutex_;
  std::list<Connection*> open_;
  std::atomic<bool> draining_ = false;
};

/// One client's socket, which one thread uses. Each request has a deadline as a whole, and so has
/// each response, which a client cannot put off by sending or taking a byte now and then.
class Connection {
 public:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::seconds kIdleTime{75};
  static constexpr std::chrono::seconds kTransferTime{10};

  /// Takes over the socket.
  Connection(Connections& all, int socket);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  int socket() const { return socket_; }
  /// Whether it has had to make room, or found none.
  bool evicted() const { return evicted_; }
  bool timed_out() const { return timed_out_; }

  /// Waits for the first byte of a request.
  bool await_request();
  /// Returns how many bytes it has read: 0 at the end of the input, and -1 if it gave up.
  ssize_t read(char* bytes, size_t most);
  /// The request has been read, and the server's time on it is not the client's fault.
  void start_work() { enter(State::kWorking); }

  void write(std::string_view bytes) { output_ += bytes; }
  /// Sends all that was written.
  bool flush();

 private:
  enum class State : uint8_t { kIdle, kReading, kWorking, kWriting };

  void enter(State state);
  void evict();
  bool wait_for(short event);
  bool receive();

  Connections* all_;
  int socket_;
  // Other threads read these two, under the lock of `all_`.
  State state_ = State::kIdle;
  Clock::time_point since_ = Clock::now();
  std::atomic<bool> evicted_ = false;
  bool timed_out_ = false;
  bool ended_ = false;
  std::string input_;
  size_t taken_ = 0;

  std::string output_;
};

}  // namespace modex
