#pragma once

#include "parallel/channel.h"
#include "parallel/mpi/waiter.h"

namespace modex {

class MpiChannel final : public Channel {
 public:
  // For tensors, past the topics.
  static constexpr int kRowsTag = 100;
  static constexpr int kTermTag = 101;
  static constexpr int kSumTag = 102;
  static constexpr int kSliceTag = 103;

  /// Takes ownership of `comm`.
  MpiChannel(MPI_Comm comm, MpiWaiter& waiter);
  MpiChannel(const MpiChannel&) = delete;
  MpiChannel& operator=(const MpiChannel&) = delete;
  ~MpiChannel() override;

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  void send(int to, Topic topic, std::string bytes) override;
  std::string receive(int from, Topic topic, std::string_view what) override;
  void sum(std::span<int64_t> values, std::string_view what) override;
  void wait_until(const std::function<bool()>& ready, std::string_view what) override {
    waiter_->wait_until(ready, what);
  }
  double timeout_seconds() const override { return waiter_->timeout_seconds; }

  MPI_Comm comm() const { return comm_; }
  void start_send(Transfer& transfer, std::span<const char> bytes, int to, int tag) const;
  void start_receive(Transfer& transfer, std::span<char> bytes, int from, int tag) const;
  void start_sum(Transfer& transfer, std::span<char> bytes, MPI_Datatype type) const;

  /// Calls `visit(from, to)` until each other rank has been both. Every rank starts with its own
  /// neighbours, so that none is everyone's first target.
  template <typename Visit>
  void for_each_peer(Visit visit) const {
    for (int distance = 1; distance < size_; ++distance)
      visit((rank_ + size_ - distance) % size_, (rank_ + distance) % size_);
  }

 private:
  MPI_Comm comm_;
  MpiWaiter* waiter_;
  int rank_ = 0;
  int size_ = 0;
};

}  // namespace modex
