#include "parallel/nccl/communicator.h"

#include "parallel/all_to_all_buffers.h"
#include "parallel/nccl/groups.h"

namespace modex {
namespace {

class NcclWork final : public Work {
 public:
  NcclWork(PeerBuffers buffers, std::shared_ptr<SideStream::Mark> end)
      : buffers_(std::move(buffers)), end_(std::move(end)) {}

  void wait() override { end_->hold_compute(); }

 private:
  /// Kept, or the allocator could hand their memory out while the other stream still uses it.
  PeerBuffers buffers_;
  std::shared_ptr<SideStream::Mark> end_;
};

class NcclCommunicator final : public Communicator {
 public:
  NcclCommunicator(std::unique_ptr<Communicator> host, std::unique_ptr<SideStream> stream,
                   std::shared_ptr<NcclGroups> groups)
      : host_(std::move(host)),
        stream_(std::move(stream)),
        groups_(std::move(groups)),
        group_(groups_->join(host_->channel())) {}
  NcclCommunicator(const NcclCommunicator&) = delete;
  NcclCommunicator& operator=(const NcclCommunicator&) = delete;
  ~NcclCommunicator() override { groups_->leave(group_, host_->channel()); }

  Channel& channel() override { return host_->channel(); }
  std::string_view name() const override { return "NCCL"; }
  void drain() override { groups_->drain(channel()); }
  void wait_until(const std::function<bool()>& ready, std::string_view what) override {
    groups_->wait_until(channel(), ready, what);
  }

  std::unique_ptr<Work> all_reduce(const at::Tensor& tensor, std::string_view what) override {
    check_summable(tensor);
    const ncclDataType_t type = tensor.scalar_type() == at::kFloat ? ncclFloat32 : ncclFloat64;
    const auto issue = [&](cudaStream_t stream) {
      check_nccl(ncclAllReduce(tensor.data_ptr(), tensor.data_ptr(), tensor.numel(), type, ncclSum,
                               group_, stream),
                 what);
    };
    return std::make_unique<NcclWork>(PeerBuffers{.sends = {{rank(), tensor}}},
                                      groups_->run(group_, *stream_, channel(), what, issue));
  }

  at::Tensor all_to_all(const at::Tensor& input, std::span<const int64_t> send_rows,
                        std::span<const int64_t> receive_rows, std::string_view what) override {
    if (stays_local(input, send_rows, receive_rows, rank(), what)) return input;
    const AllToAllBuffers buffers(input.contiguous(), send_rows, receive_rows);
    // Both sides know when a block is empty, and both leave it out.
    PeerBuffers blocks;
    for (int peer = 0; peer < size(); ++peer) {
      if (peer == rank()) continue;
      if (send_rows[peer] > 0) blocks.sends.push_back({peer, buffers.outgoing[peer]});
      if (receive_rows[peer] > 0) blocks.receives.push_back({peer, buffers.incoming[peer]});
    }
    const auto work = send_receive(blocks, what);
    buffers.incoming[rank()].copy_(buffers.outgoing[rank()]);
    // This also makes it safe to free the input: the compute stream reuses memory in its own order.
    work->wait();
    return buffers.received;
  }

  std::unique_ptr<Work> send_receive(const PeerBuffers& buffers, std::string_view what) override {
    if (buffers.empty()) return finished_work();
    const auto issue = [&](cudaStream_t stream) {
      check_nccl(ncclGroupStart(), what);
      for (const auto& [peer, out] : buffers.sends)
        check_nccl(ncclSend(out.data_ptr(), out.nbytes(), ncclUint8, peer, group_, stream), what);
      for (const auto& [peer, in] : buffers.receives)
        check_nccl(ncclRecv(in.data_ptr(), in.nbytes(), ncclUint8, peer, group_, stream), what);
      check_nccl(ncclGroupEnd(), what);
    };
    return std::make_unique<NcclWork>(buffers,
                                      groups_->run(group_, *stream_, channel(), what, issue));
  }

  std::unique_ptr<Communicator> split(int color) override {
    auto host = host_->split(color);
    if (!host) return nullptr;
    return std::make_unique<NcclCommunicator>(std::move(host), stream_->sibling(), groups_);
  }

 private:
  std::unique_ptr<Communicator> host_;
  std::unique_ptr<SideStream> stream_;
  std::shared_ptr<NcclGroups> groups_;
  ncclComm_t group_;
};

}  // namespace

std::unique_ptr<Communicator> make_nccl_communicator(Communicator& host,
                                                     std::unique_ptr<SideStream> stream,
                                                     double join_seconds) {
  return std::make_unique<NcclCommunicator>(host.split(0), std::move(stream),
                                            std::make_shared<NcclGroups>(join_seconds));
}

}  // namespace modex
