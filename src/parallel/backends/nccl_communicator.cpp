#include "parallel/backends/nccl_communicator.h"

#include "parallel/backends/nccl_lane.h"
#include "parallel/backends/parcels.h"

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
  NcclCommunicator(std::unique_ptr<Communicator> host, std::shared_ptr<NcclLane> lane)
      : host_(std::move(host)), lane_(std::move(lane)), group_(lane_->join(host_->channel())) {}
  NcclCommunicator(const NcclCommunicator&) = delete;
  NcclCommunicator& operator=(const NcclCommunicator&) = delete;
  ~NcclCommunicator() override { lane_->leave(group_, host_->channel()); }

  Channel& channel() override { return host_->channel(); }
  std::string_view name() const override { return "NCCL"; }
  void drain() override { lane_->drain(channel()); }

  std::unique_ptr<Work> all_reduce(const at::Tensor& tensor, std::string_view what) override {
    check_summable(tensor);
    const ncclDataType_t type = tensor.scalar_type() == at::kFloat ? ncclFloat32 : ncclFloat64;
    return std::make_unique<NcclSum>(tensor, lane_->run(channel(), what, [&](cudaStream_t stream) {
      check_nccl(ncclAllReduce(tensor.data_ptr(), tensor.data_ptr(), tensor.numel(), type, ncclSum,
                               group_, stream),
                 what);
    }));
  }

  at::Tensor all_to_all(const at::Tensor& input, std::span<const int64_t> send_rows,
                        std::span<const int64_t> receive_rows, std::string_view what) override {
    if (stays_local(input, send_rows, receive_rows, rank(), what)) return input;
    const Parcels parcels(input.contiguous(), send_rows, receive_rows);
    const auto end = lane_->run(channel(), what, [&](cudaStream_t stream) {
      check_nccl(ncclGroupStart(), what);
      for (int peer = 0; peer < size(); ++peer) {
        if (peer != rank()) swap_with(peer, parcels, stream, what);
      }
      check_nccl(ncclGroupEnd(), what);
    });
    parcels.incoming[rank()].copy_(parcels.outgoing[rank()]);
    // This also makes it safe to free the input: the compute stream reuses memory in its own order.
    end->hold_compute();
    return parcels.received;
  }

  std::unique_ptr<Communicator> split(int color) override {
    auto host = host_->split(color);
    return host ? std::make_unique<NcclCommunicator>(std::move(host), lane_) : nullptr;
  }

 private:
  // Both sides know when a block is empty, and both leave it out.
  void swap_with(int peer, const Parcels& parcels, cudaStream_t stream, std::string_view what) {
    if (const at::Tensor& out = parcels.outgoing[peer]; out.numel() > 0)
      check_nccl(ncclSend(out.data_ptr(), out.nbytes(), ncclUint8, peer, group_, stream), what);
    if (const at::Tensor& in = parcels.incoming[peer]; in.numel() > 0)
      check_nccl(ncclRecv(in.data_ptr(), in.nbytes(), ncclUint8, peer, group_, stream), what);
  }

  std::unique_ptr<Communicator> host_;
  std::shared_ptr<NcclLane> lane_;
  ncclComm_t group_;
};

}  // namespace

std::unique_ptr<Communicator> make_nccl_communicator(Communicator& host,
                                                     std::unique_ptr<SideStream> stream) {
  return std::make_unique<NcclCommunicator>(host.split(0),
                                            std::make_shared<NcclLane>(std::move(stream)));
}

}  // namespace modex
