#include "parallel/backends/mpi_communicator.h"

#include <ATen/core/Tensor.h>

#include "parallel/backends/mpi_channel.h"
#include "parallel/backends/parcels.h"

namespace modex {
namespace {

constexpr int kTensorTag = 100;  // Past the channel's topics.

std::span<char> bytes_of(const at::Tensor& host) {
  return {static_cast<char*>(host.data_ptr()), host.nbytes()};
}

MPI_Datatype summable_type(const at::Tensor& tensor) {
  if (tensor.is_contiguous() && tensor.scalar_type() == at::kFloat) return MPI_FLOAT;
  if (tensor.is_contiguous() && tensor.scalar_type() == at::kDouble) return MPI_DOUBLE;
  throw Error("MPI sums only contiguous fp32 and fp64 tensors");
}

class MpiSum final : public Work {
 public:
  MpiSum(const MpiChannel& channel, MpiWaiter& waiter, at::Tensor tensor, std::string_view what)
      : waiter_(&waiter),
        tensor_(std::move(tensor)),
        host_(tensor_.cpu()),
        transfer_(waiter.start(std::make_shared<at::Tensor>(host_))),
        what_(what) {
    channel.start_sum(*transfer_, bytes_of(host_), summable_type(tensor_));
  }

  void wait() override {
    waiter_->wait(*transfer_, what_);
    if (!tensor_.is_cpu()) tensor_.copy_(host_);
  }

 private:
  MpiWaiter* waiter_;
  at::Tensor tensor_;
  at::Tensor host_;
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
    return std::make_unique<MpiSum>(channel_, *waiter_, tensor, what);
  }

  // Sends and receives rather than MPI_Alltoallv, whose displacements overflow at 2 GB.
  at::Tensor all_to_all(const at::Tensor& input, std::span<const int64_t> send_rows,
                        std::span<const int64_t> receive_rows, std::string_view what) override {
    if (stays_local(input, send_rows, receive_rows, rank(), what)) return input;
    const auto parcels =
        std::make_shared<Parcels>(input.cpu().contiguous(), send_rows, receive_rows);
    const auto& [sent, received, outgoing, incoming] = *parcels;
    const auto transfer = waiter_->start(parcels);
    // Each rank starts with its own neighbour, so that no rank is everyone's first target.
    for (int distance = 1; distance < size(); ++distance) {
      const int from = (rank() + size() - distance) % size();
      const int to = (rank() + distance) % size();
      channel_.start_receive(*transfer, bytes_of(incoming[from]), from, kTensorTag);
      channel_.start_send(*transfer, bytes_of(outgoing[to]), to, kTensorTag);
    }
    incoming[rank()].copy_(outgoing[rank()]);
    waiter_->wait(*transfer, what);
    return received.to(input.device());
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
