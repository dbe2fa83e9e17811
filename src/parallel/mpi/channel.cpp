#include "parallel/mpi/channel.h"

#include <algorithm>
#include <exception>

namespace modex {
namespace {

/// Calls `visit(offset, count)` over `total` items, in pieces that fit MPI's `int` counts.
template <typename Visit>
void for_each_chunk(size_t total, size_t limit, Visit visit) {
  for (size_t offset = 0; offset < total; offset += limit) {
    visit(offset, static_cast<int>(std::min(limit, total - offset)));
  }
}

/// A message travels as its length, then its bytes.
struct Message {
  uint64_t length = 0;
  std::string bytes;

  std::span<char> header() { return {reinterpret_cast<char*>(&length), sizeof length}; }
};

}  // namespace

MpiChannel::MpiChannel(MPI_Comm comm, MpiWaiter& waiter) : comm_(comm), waiter_(&waiter) {
  MPI_Comm_rank(comm_, &rank_);
  MPI_Comm_size(comm_, &size_);
}

MpiChannel::~MpiChannel() {
  // Freeing is collective, and after a failure the other ranks may never get here.
  if (std::uncaught_exceptions() == 0) MPI_Comm_free(&comm_);
}

void MpiChannel::send(int to, Topic topic, std::string bytes) {
  const auto message = std::make_shared<Message>(Message{bytes.size(), std::move(bytes)});
  const auto transfer = waiter_->start(message);
  start_send(*transfer, message->header(), to, static_cast<int>(topic));
  start_send(*transfer, message->bytes, to, static_cast<int>(topic));
}

std::string MpiChannel::receive(int from, Topic topic, std::string_view what) {
  const auto message = std::make_shared<Message>();
  const auto transfer = waiter_->start(message);
  start_receive(*transfer, message->header(), from, static_cast<int>(topic));
  waiter_->wait(*transfer, what);
  message->bytes.resize(message->length);
  start_receive(*transfer, message->bytes, from, static_cast<int>(topic));
  waiter_->wait(*transfer, what);
  return std::move(message->bytes);
}

void MpiChannel::sum(std::span<int64_t> values, std::string_view what) {
  const auto sums = std::make_shared<std::vector<int64_t>>(values.begin(), values.end());
  const auto transfer = waiter_->start(sums);
  start_sum(*transfer, {reinterpret_cast<char*>(sums->data()), values.size_bytes()}, MPI_INT64_T);
  waiter_->wait(*transfer, what);
  std::ranges::copy(*sums, values.begin());
}

void MpiChannel::start_send(Transfer& transfer, std::span<const char> bytes, int to,
                            int tag) const {
  for_each_chunk(bytes.size(), waiter_->chunk_limit, [&](size_t offset, int count) {
    check_mpi(MPI_Isend(&bytes[offset], count, MPI_BYTE, to, tag, comm_, transfer.add()), "a send");
  });
}

void MpiChannel::start_receive(Transfer& transfer, std::span<char> bytes, int from, int tag) const {
  for_each_chunk(bytes.size(), waiter_->chunk_limit, [&](size_t offset, int count) {
    check_mpi(MPI_Irecv(&bytes[offset], count, MPI_BYTE, from, tag, comm_, transfer.add()),
              "a receive");
  });
}

void MpiChannel::start_sum(Transfer& transfer, std::span<char> bytes, MPI_Datatype type) const {
  int width = 0;
  MPI_Type_size(type, &width);
  const size_t limit = std::max<size_t>(1, waiter_->chunk_limit / width);
  for_each_chunk(bytes.size() / width, limit, [&](size_t offset, int count) {
    check_mpi(MPI_Iallreduce(MPI_IN_PLACE, &bytes[offset * width], count, type, MPI_SUM, comm_,
                             transfer.add()),
              "a sum");
  });
}

}  // namespace modex
