#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "parallel/channel.h"
#include "parallel/nccl/side_stream.h"

// A stand-in for NCCL that moves host memory over MPI, and turns what would hang or corrupt data
// on GPUs into errors. It holds its user to these rules:
//   - Two ranks issue the operations that they share in one order, across groups too.
//   - They agree on each operation's kind, type and counts. Sends and receives are grouped.
//   - An operation follows the computation that made its input, which then stays unchanged.
//   - A result exists only once someone has waited for it.
//   - Groups are non-blocking. After a call, neither the group nor its stream is used until the
//     group has been seen to be ready.
//   - No two groups share a stream, on which one would queue behind the other.
//   - No group is used after its end, or destroyed with operations in flight.
namespace modex::nccl_double {

/// The double's own wires, a copy of the world, and a folder. All ranks first call them together.
Channel& network();
const std::filesystem::path& meeting_folder();

struct Faults {
  /// Operations never end, as when a peer is stuck.
  bool stall = false;
  /// The same, and NCCL reports it.
  bool remote_error = false;
  /// New groups never become ready, as when the ranks cannot reach each other.
  bool unreachable = false;
};
Faults& faults();

/// The groups that are neither destroyed nor aborted, and those that were aborted.
int live_groups();
int aborted_groups();

struct Operation {
  struct Transfer {
    std::vector<std::span<const char>> from;
    /// What `from` held when the operation was issued, end to end.
    std::string issued;
    std::vector<std::span<char>> to;
  };

  std::string group;
  /// The width of the numbers to sum, or 0 for sends and receives.
  size_t summed_width = 0;
  /// By world rank.
  std::map<int, Transfer> peers;
};

/// The operations of a stream and its siblings, in the order that they were issued. It runs them as
/// late as it may: when the computation waits for them, or the host has asked about them many
/// times.
class Queue {
 public:
  void push(Operation operation);
  size_t issued() const { return issued_; }
  bool idle() const { return operations_.empty(); }
  void discard() { operations_.clear(); }
  /// Whether the first `count` operations have ended.
  bool run_until(size_t count);
  bool has_ended(size_t count) const { return ended_ >= count; }

 private:
  std::deque<Operation> operations_;
  size_t issued_ = 0;
  size_t ended_ = 0;
};

class Stream final : public SideStream {
 public:
  explicit Stream(std::shared_ptr<Queue> queue = std::make_shared<Queue>())
      : queue_(std::move(queue)) {}

  std::unique_ptr<SideStream> sibling() override { return std::make_unique<Stream>(queue_); }
  void* handle() override { return this; }
  void follow_compute() override { follows_compute_ = true; }
  std::shared_ptr<Mark> mark() override;

  void enqueue(Operation operation);
  /// The group has been seen to be ready.
  void settle() { settled_ = true; }
  Queue& queue() const { return *queue_; }

 private:
  std::shared_ptr<Queue> queue_;
  std::string group_;
  bool follows_compute_ = false;
  bool settled_ = true;
};

}  // namespace modex::nccl_double
