#include "parallel/nccl/communicator.h"

#include "parallel/all_to_all_buffers.h"
#include "parallel/nccl/stream.h"

namespace modex {
namespace {

class NcclSum final : public Work {
 public:
  NcclSum(at::Tensor tensor, std::shared_ptr<SideStream::Mark> end)
      : tensor_(std::move(tensor)), end_(std::move(end)) {}

  void wait() override { end_->hold_compute(); }

 private:
  /// Kept, or the allocator could hand its memory out while the other stream still uses it.
  at::Tensor tensor_;
  std::shared_ptr<SideStream::Mark> end_;
};

class NcclCommunicator final : public Communicator {
 public:
  NcclCommunicator(std::unique_ptr<Communicator> host, std::shared_ptr<CommunicationStream> stream)
      : host_(std::move(host)),
        stream_(std::move(stream)),
        group_(stream_->join(host_->channel())) {}
  NcclCommunicator(const NcclCommunicator&) = delete;
  NcclCommunicator& operator=(const NcclCommunicator&) = delete;
  ~NcclCommunicator() override { stream_->leave(group_, host_->channel()); }

  Channel& channel() override { return host_->channel(); }
  std::string_view name() const override { return "NCCL"; }
  void drain() override { stream_->drain(channel()); }

  std::unique_ptr<Work> all_reduce(const at::Tensor& tensor, std::string_view what) override {
    check_summable(tensor);
    const ncclDataType_t type = tensor.scalar_type() == at::kFloat ? ncclFloat32 : ncclFloat64;
    return std::make_unique<NcclSum>(
        tensor, stream_->run(channel(), what, [&](cudaStream_t stream) {
          check_nccl(ncclAllReduce(tensor.data_ptr(), tensor.data_ptr(), tensor.numel(), type,
                                   ncclSum, group_, stream),
                     what);
        }));
  }

  at::Tensor all_to_all(const at::Tensor& input, std::span<const int64_t> send_rows,
                        std::span<const int64_t> receive_rows, std::string_view what) override {
    if (stays_local(input, send_rows, receive_rows, rank(), what)) return input;
    const AllToAllBuffers buffers(input.contiguous(), send_rows, receive_rows);
    const auto end = stream_->run(channel(), what, [&](cudaStream_t stream) {
      check_nccl(ncclGroupStart(), what);
      for (int peer = 0; peer < size(); ++peer) {
        if (peer != rank()) swap_with(peer, buffers, stream, what);
      }
      check_nccl(ncclGroupEnd(), what);
    });
    buffers.incoming[rank()].copy_(buffers.outgoing[rank()]);
    // This also makes it safe to free the input: the compute stream reuses memory in its own order.
    end->hold_compute();
    return buffers.received;
  }

  std::unique_ptr<Communicator> split(int color) override {
    auto host = host_->split(color);
    return host ? std::make_unique<NcclCommunicator>(std::move(host), stream_) : nullptr;
  }

 private:
  // Both sides know when a block is empty, and both leave it out.
  void swap_with(int peer, const AllToAllBuffers& buffers, cudaStream_t stream,
                 std::string_view what) {
    if (const at::Tensor& out = buffers.outgoing[peer]; out.numel() > 0)
      check_nccl(ncclSend(out.data_ptr(), out.nbytes(), ncclUint8, peer, group_, stream), what);
    if (const at::Tensor& in = buffers.incoming[peer]; in.numel() > 0)
      check_nccl(ncclRecv(in.data_ptr(), in.nbytes(), ncclUint8, peer, group_, stream), what);
  }

  std::unique_ptr<Communicator> host_;
  std::shared_ptr<CommunicationStream> stream_;
  ncclComm_t group_;
};

}  // namespace

std::unique_ptr<Communicator> make_nccl_communicator(Communicator& host,
                                                     std::unique_ptr<SideStream> stream) {
  return std::make_unique<NcclCommunicator>(
      host.split(0), std::make_shared<CommunicationStream>(std::move(stream)));
}

}  // namespace modex
