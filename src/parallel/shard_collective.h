#pragma once

#include <ATen/core/Tensor.h>

#include <memory>
#include <string_view>
#include <vector>

#include "parallel/layout.h"
#include "parallel/sharding.h"

namespace modex {

struct ShardedBuffer {
  /// Flat, in fp32.
  at::Tensor numbers;
  const Hops* hops = nullptr;
};

/// A reduce-scatter or an all-gather of some buffers, each among its own holders. It is made of
/// sends and receives, since slices may be unequal, and a communicator for each expert's holders
/// would take a GPU's memory. All ranks make each call together, even those with no buffer.
class ShardCollective {
 public:
  enum class Kind : uint8_t {
    /// Leaves the sum over all holders in each one's slice, and partial sums in the rest.
    kReduceScatter,
    /// Gives all holders each one's slice.
    kAllGather
  };

  /// Starts the first stage. `what` must outlive it.
  ShardCollective(const Layout& layout, Kind kind, std::vector<ShardedBuffer> buffers,
                  std::string_view what);

  /// Waits for the first stage, as Work does, and starts the second if there are several nodes.
  void end_first_stage();
  void wait();

 private:
  struct Terms {
    at::Tensor sum;
    /// A row from each peer.
    at::Tensor received;
  };

  void start_stage(bool between_nodes);
  void end_stage();

  const Layout* layout_;
  Kind kind_;
  std::vector<ShardedBuffer> buffers_;
  std::string_view what_;
  bool in_first_stage_ = true;
  std::unique_ptr<Work> work_;
  std::vector<Terms> terms_;
};

}  // namespace modex
