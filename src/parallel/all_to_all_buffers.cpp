#include "parallel/all_to_all_buffers.h"

#include <numeric>

#include "core/error.h"

namespace modex {
namespace {

int64_t total(std::span<const int64_t> rows) { return std::reduce(rows.begin(), rows.end()); }

}  // namespace

void check_summable(const at::Tensor& tensor) {
  if (!tensor.is_contiguous() ||
      (tensor.scalar_type() != at::kFloat && tensor.scalar_type() != at::kDouble))
    throw Error("only contiguous fp32 and fp64 tensors can be summed");
}

bool stays_local(const at::Tensor& input, std::span<const int64_t> send_rows,
                 std::span<const int64_t> receive_rows, int rank, std::string_view what) {
  if (total(send_rows) != input.size(0) || send_rows[rank] != receive_rows[rank])
    throw Error("the exchange plan does not fit the {} rows of {}", input.size(0), what);
  return total(send_rows) == send_rows[rank] && total(receive_rows) == receive_rows[rank];
}

AllToAllBuffers::AllToAllBuffers(at::Tensor input, std::span<const int64_t> send_rows,
                                 std::span<const int64_t> receive_rows)
    : sent(std::move(input)) {
  std::vector<int64_t> shape = sent.sizes().vec();
  shape[0] = total(receive_rows);
  received = sent.new_empty(shape);
  outgoing = sent.split_with_sizes({send_rows.data(), send_rows.size()});
  incoming = received.split_with_sizes({receive_rows.data(), receive_rows.size()});
}

}  // namespace modex
