#include "parallel/mpi/communicator.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>

#include "parallel/all_to_all_buffers.h"
#include "parallel/mpi/sum.h"

namespace modex {
namespace {

class MpiMessages final : public Work {
 public:
  MpiMessages(const MpiChannel& channel, MpiWaiter& waiter, const PeerBuffers& buffers,
              std::string_view what)
      : waiter_(&waiter),
        targets_(buffers.receives),
        host_(std::make_shared<PeerBuffers>(buffers)),
        transfer_(waiter.start(host_)),
        what_(what) {
    for (auto& [peer, tensor] : host_->receives) {
      if (!tensor.is_cpu()) tensor = at::empty(tensor.sizes(), tensor.scalar_type());
      channel.start_receive(*transfer_, bytes_of(tensor), peer, MpiChannel::kSliceTag);
    }
    for (auto& [peer, tensor] : host_->sends) {
      tensor = tensor.cpu();
      channel.start_send(*transfer_, bytes_of(tensor), peer, MpiChannel::kSliceTag);
    }
  }

  void wait() override {
    waiter_->wait(*transfer_, what_);
    for (size_t i = 0; i < targets_.size(); ++i) {
      if (!targets_[i].tensor.is_cpu()) targets_[i].tensor.copy_(host_->receives[i].tensor);
    }
    *host_ = {};  // The waiter would keep them until the next transfer starts.
    targets_.clear();
  }

 private:
  MpiWaiter* waiter_;
  std::vector<PeerBuffers::Message> targets_;
  std::shared_ptr<PeerBuffers> host_;
  std::shared_ptr<Transfer> transfer_;
  std::string what_;
};

class MpiCommunicator final : public Communicator {
 public:
  MpiCommunicator(MPI_Comm comm, MpiWaiter& waiter) : channel_(comm, waiter), waiter_(&waiter) {}

  Channel& channel() override { return channel_; }
  std::string_view name() const override { return "MPI"; }

  std::unique_ptr<Work> all_reduce(const at::Tensor& tensor, std::string_view what) override {
    if (size() == 1) return finished_work();
    return start_mpi_sum(channel_, *waiter_, tensor, what);
  }

  // Sends and receives rather than MPI_Alltoallv, whose displacements overflow at 2 GB.
  at::Tensor all_to_all(const at::Tensor& input, std::span<const int64_t> send_rows,
                        std::span<const int64_t> receive_rows, std::string_view what) override {
    if (stays_local(input, send_rows, receive_rows, rank(), what)) return input;
    const auto buffers =
        std::make_shared<AllToAllBuffers>(input.cpu().contiguous(), send_rows, receive_rows);
    const auto& [sent, received, outgoing, incoming] = *buffers;
    const auto transfer = waiter_->start(buffers);
    channel_.for_each_peer([&](int from, int to) {
      channel_.start_receive(*transfer, bytes_of(incoming[from]), from, MpiChannel::kRowsTag);
      channel_.start_send(*transfer, bytes_of(outgoing[to]), to, MpiChannel::kRowsTag);
    });
    incoming[rank()].copy_(outgoing[rank()]);
    waiter_->wait(*transfer, what);
    return received.to(input.device());
  }

  std::unique_ptr<Work> send_receive(const PeerBuffers& buffers, std::string_view what) override {
    if (buffers.empty()) return finished_work();
    return std::make_unique<MpiMessages>(channel_, *waiter_, buffers, what);
  }

  std::unique_ptr<Communicator> split(int color) override {
    // MPI_Comm_split blocks with no deadline, so first make sure that everyone is here.
    channel_.barrier("the ranks to form groups");
    MPI_Comm group = MPI_COMM_NULL;
    check_mpi(
        MPI_Comm_split(channel_.comm(), color == kNoGroup ? MPI_UNDEFINED : color, rank(), &group),
        "forming groups");
    return color == kNoGroup ? nullptr : make_mpi_communicator(group, *waiter_);
  }

 private:
  MpiChannel channel_;
  MpiWaiter* waiter_;
};

}  // namespace

std::unique_ptr<Communicator> make_mpi_communicator(MPI_Comm comm, MpiWaiter& waiter) {
  return std::make_unique<MpiCommunicator>(comm, waiter);
}

}  // namespace modex
