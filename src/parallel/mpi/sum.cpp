#include "parallel/mpi/sum.h"

#include <utility>

#include "parallel/all_to_all_buffers.h"

namespace modex {
namespace {

constexpr size_t kSmallestInSlices = size_t{16} << 10;

/// A large tensor goes in slices: each rank adds up one, and then sends it to all. Open MPI's own
/// nonblocking sum in place sends everything through one rank, which takes twice as long.
class MpiSum final : public Work {
 public:
  MpiSum(const MpiChannel& channel, MpiWaiter& waiter, at::Tensor tensor, std::string_view what)
      : channel_(&channel), waiter_(&waiter), tensor_(std::move(tensor)), what_(what) {
    check_summable(tensor_);
    buffers_->host = tensor_.cpu();
    transfer_ = waiter.start(buffers_);
    if (tensor_.nbytes() < kSmallestInSlices) {
      channel.start_sum(*transfer_, bytes_of(buffers_->host),
                        tensor_.scalar_type() == at::kFloat ? MPI_FLOAT : MPI_DOUBLE);
      return;
    }
    slices_ = buffers_->host.view(-1).tensor_split(channel.size());
    channel.for_each_peer([&](int from, int to) {
      buffers_->terms.push_back(own_slice().new_empty(own_slice().sizes()));
      channel.start_receive(*transfer_, bytes_of(buffers_->terms.back()), from,
                            MpiChannel::kTermTag);
      channel.start_send(*transfer_, bytes_of(slices_[to]), to, MpiChannel::kTermTag);
    });
  }

  void wait() override {
    waiter_->wait(*transfer_, what_);
    if (!slices_.empty()) share_slices();
    if (!tensor_.is_cpu()) tensor_.copy_(buffers_->host);
  }

 private:
  struct Buffers {
    at::Tensor host;
    /// The other ranks' parts of this rank's slice.
    std::vector<at::Tensor> terms;
  };

  const at::Tensor& own_slice() const { return slices_[channel_->rank()]; }

  void share_slices() {
    for (const at::Tensor& term : std::exchange(buffers_->terms, {})) own_slice().add_(term);
    channel_->for_each_peer([&](int from, int to) {
      channel_->start_receive(*transfer_, bytes_of(slices_[from]), from, MpiChannel::kSumTag);
      channel_->start_send(*transfer_, bytes_of(own_slice()), to, MpiChannel::kSumTag);
    });
    waiter_->wait(*transfer_, what_);
    slices_.clear();
  }

  const MpiChannel* channel_;
  MpiWaiter* waiter_;
  at::Tensor tensor_;
  std::string what_;
  std::shared_ptr<Buffers> buffers_ = std::make_shared<Buffers>();
  std::vector<at::Tensor> slices_;
  std::shared_ptr<Transfer> transfer_;
};

}  // namespace

std::unique_ptr<Work> start_mpi_sum(const MpiChannel& channel, MpiWaiter& waiter,
                                    const at::Tensor& tensor, std::string_view what) {
  return std::make_unique<MpiSum>(channel, waiter, tensor, what);
}

}  // namespace modex
