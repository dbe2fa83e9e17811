#pragma once

#include <ATen/core/Tensor.h>

#include <span>
#include <string_view>
#include <vector>

namespace modex {

inline std::span<char> bytes_of(const at::Tensor& host) {
  return {static_cast<char*>(host.data_ptr()), host.nbytes()};
}

/// Throws unless an all-reduce can take the tensor.
void check_summable(const at::Tensor& tensor);

/// Whether an all-to-all takes no row to or from `rank`, which then has nothing to do.
/// Throws if the counts do not fit `input`.
bool stays_local(const at::Tensor& input, std::span<const int64_t> send_rows,
                 std::span<const int64_t> receive_rows, int rank, std::string_view what);

/// What one rank sends to others and receives from them. No tensor is empty.
struct PeerBuffers {
  struct Message {
    int peer = 0;
    at::Tensor tensor;
  };

  std::vector<Message> sends;
  std::vector<Message> receives;

  bool empty() const { return sends.empty() && receives.empty(); }
};

/// The buffers of an all-to-all, cut into a block of rows for each rank.
struct AllToAllBuffers {
  /// `input` must be contiguous.
  AllToAllBuffers(at::Tensor input, std::span<const int64_t> send_rows,
                  std::span<const int64_t> receive_rows);

  at::Tensor sent;
  at::Tensor received;
  std::vector<at::Tensor> outgoing;
  std::vector<at::Tensor> incoming;
};

}  // namespace modex
