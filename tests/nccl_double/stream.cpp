#include "nccl_double/stream.h"

#include <algorithm>
#include <cstring>

#include "support/ranks.h"

namespace modex::nccl_double {
namespace {

/// One rank's view of what it and a peer are doing.
struct Claim {
  std::string group;
  size_t summed_width = 0;
  size_t expected_bytes = 0;
  /// It travels as a message of its own, since encoding goes byte by byte.
  std::string bytes;

  static auto fields(auto& self) {
    return std::tie(self.group, self.summed_width, self.expected_bytes);
  }
};

class StreamMark final : public SideStream::Mark {
 public:
  StreamMark(Stream& stream, size_t count) : stream_(&stream), count_(count) {}
  bool reached() override {
    return ++questions_ < kPatience ? stream_->has_ended(count_) : stream_->run_until(count_);
  }
  void hold_compute() override { stream_->run_until(count_); }

 private:
  static constexpr int kPatience = 50;

  Stream* stream_;
  size_t count_;
  int questions_ = 0;
};

template <typename T>
void add(std::span<char> sum, const std::string& bytes) {
  for (size_t at = 0; at < sum.size(); at += sizeof(T)) {
    T term{};
    std::memcpy(&term, &bytes[at], sizeof term);
    *reinterpret_cast<T*>(&sum[at]) += term;
  }
}

std::map<int, Claim> swap_claims(const Operation& operation) {
  for (const auto& [peer, transfer] : operation.peers) {
    network().send(
        peer, Channel::Topic::kTraining,
        wire::encode(Claim{operation.group, operation.summed_width, transfer.to.size()}));
    network().send(peer, Channel::Topic::kTraining, transfer.issued);
  }
  std::map<int, Claim> claims;
  for (const auto& [peer, transfer] : operation.peers) {
    constexpr std::string_view kWhat = "a peer's side of an NCCL operation";
    claims[peer] = wire::decode<Claim>(network().receive(peer, Channel::Topic::kTraining, kWhat));
    claims[peer].bytes = network().receive(peer, Channel::Topic::kTraining, kWhat);
  }
  return claims;
}

void execute(const Operation& operation) {
  const std::map<int, Claim> claims = swap_claims(operation);
  for (const auto& [peer, transfer] : operation.peers) {
    const Claim& claim = claims.at(peer);
    if (claim.group != operation.group || claim.summed_width != operation.summed_width)
      throw Error("rank {} issued its operations in another order", peer);
    if (claim.bytes.size() != transfer.to.size() || claim.expected_bytes != transfer.from.size())
      throw Error("rank {} disagrees on a count", peer);
    if (std::string_view(transfer.from.data(), transfer.from.size()) != transfer.issued)
      throw Error("an input changed while its operation was in flight");
  }
  for (const auto& [peer, transfer] : operation.peers) {
    const std::string& bytes = claims.at(peer).bytes;
    if (operation.summed_width == 0 || peer == operation.peers.begin()->first) {
      std::ranges::copy(bytes, transfer.to.begin());
    } else {
      (operation.summed_width == sizeof(float) ? add<float> : add<double>)(transfer.to, bytes);
    }
  }
}

}  // namespace

Channel& network() {
  // Never freed, since it would outlive MPI.
  static Communicator* const wires = session().world().split(0).release();
  return wires->channel();
}

const std::filesystem::path& meeting_folder() {
  static const std::filesystem::path kFolder = shared_folder();
  return kFolder;
}

Faults& faults() {
  static Faults instance;
  return instance;
}

std::shared_ptr<SideStream::Mark> Stream::mark() {
  follows_compute_ = false;
  return std::make_shared<StreamMark>(*this, issued_);
}

void Stream::enqueue(Operation operation) {
  if (!follows_compute_) throw Error("an operation may start before its input is computed");
  queue_.push_back(std::move(operation));
  ++issued_;
}

bool Stream::run_until(size_t count) {
  while (ended_ < count && !queue_.empty() && !faults().stall && !faults().remote_error) {
    const Operation operation = std::move(queue_.front());
    queue_.pop_front();
    ++ended_;
    execute(operation);
  }
  return has_ended(count);
}

}  // namespace modex::nccl_double
