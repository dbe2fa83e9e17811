#pragma once

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>

#include "parallel/communicator.h"
#include "parallel/launcher.h"

namespace modex {

class MpiWaiter;

/// Thrown from a wait when another rank has failed. That rank holds the real message.
class PeerFailure : public std::runtime_error {
 public:
  PeerFailure() : std::runtime_error("another rank failed") {}
};

/// MPI's lifetime in this process. Every path out of the program goes through `finish` or `fail`.
class MpiSession {
 public:
  MpiSession();
  ~MpiSession();

  Communicator& world() { return *world_; }
  /// The ranks on this machine.
  Communicator& node() { return *node_; }

  /// The library's name and version.
  static std::string library();

  void set_timeout(double seconds);
  /// The most bytes in one MPI call, which counts in `int`. It must be the same on all ranks.
  void set_chunk_limit(size_t bytes);

  /// Waits for all ranks and leaves MPI. Throws PeerFailure if one of them fails first.
  void finish();
  /// Ends every rank with one exit status, printing the message of the lowest failed rank only.
  /// A rank that caught PeerFailure passes no message.
  [[noreturn]] void fail(int status, const std::string& message,
                         FailureKind kind = FailureKind::kError);

 private:
  std::unique_ptr<MpiWaiter> waiter_;
  std::unique_ptr<Communicator> world_;
  std::unique_ptr<Communicator> node_;
};

}  // namespace modex
