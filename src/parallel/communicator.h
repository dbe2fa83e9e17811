#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "parallel/channel.h"

namespace at {
class Tensor;
}  // namespace at

namespace modex {

struct PeerBuffers;

/// A collective in flight.
class Work {
 public:
  virtual ~Work() = default;
  /// Computation that is issued after this call sees the result. On a GPU the host does not wait.
  virtual void wait() = 0;
};

std::unique_ptr<Work> finished_work();

/// Tensor collectives within a group of ranks, on any device. Only the main thread may call it,
/// and all ranks issue operations in one order, across groups too.
class Communicator {
 public:
  static constexpr int kNoGroup = -1;

  virtual ~Communicator() = default;

  /// Host messages within the same group.
  virtual Channel& channel() = 0;
  virtual std::string_view name() const = 0;
  int rank() { return channel().rank(); }
  int size() { return channel().size(); }

  /// Starts summing a contiguous fp32 or fp64 tensor in place. Every rank gets the same bits.
  virtual std::unique_ptr<Work> all_reduce(const at::Tensor& tensor, std::string_view what) = 0;

  /// Sends the next `send_rows[r]` rows of `input` to each rank r in turn, and returns the
  /// `receive_rows[r]` rows from each rank r, in rank order. Only ranks that have rows for each
  /// other meet. The result may be `input` itself.
  virtual at::Tensor all_to_all(const at::Tensor& input, std::span<const int64_t> send_rows,
                                std::span<const int64_t> receive_rows, std::string_view what) = 0;

  /// Starts sending and receiving contiguous tensors. Two ranks list what passes between them in
  /// the same order. Nobody may write to them, or read those received, until the work has ended.
  virtual std::unique_ptr<Work> send_receive(const PeerBuffers& buffers, std::string_view what) = 0;

  /// Waits on the host, with a deadline, for the collectives that this and related groups have
  /// queued. Call it before reading from the device, which would wait for them without one.
  virtual void drain() {}
  /// Polls for something that follows queued collectives, with a deadline. Their failure ends it.
  virtual void wait_until(const std::function<bool()>& ready, std::string_view what) {
    channel().wait_until(ready, what);
  }

  /// The group of the ranks that pass the same `color`, in their present order. Null for kNoGroup.
  /// Its operations do not queue behind this group's.
  virtual std::unique_ptr<Communicator> split(int color) = 0;
};

/// A group of one, which needs no MPI.
std::unique_ptr<Communicator> make_local_communicator();

}  // namespace modex
