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
  std::vector<size_t> sent_sizes;
  std::vector<size_t> expected_sizes;
  /// It travels as a message of its own, since encoding goes byte by byte.
  std::string bytes;

  static auto fields(auto& self) {
    return std::tie(self.group, self.summed_width, self.sent_sizes, self.expected_sizes);
  }
};

class StreamMark final : public SideStream::Mark {
 public:
  explicit StreamMark(std::shared_ptr<Queue> queue)
      : queue_(std::move(queue)), count_(queue_->issued()) {}
  bool reached() override {
    return ++questions_ < kPatience ? queue_->has_ended(count_) : queue_->run_until(count_);
  }
  void hold_compute() override { queue_->run_until(count_); }

 private:
  static constexpr int kPatience = 50;

  std::shared_ptr<Queue> queue_;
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

template <typename Spans>
std::vector<size_t> sizes_of(const Spans& spans) {
  std::vector<size_t> sizes(spans.size());
  std::ranges::transform(spans, sizes.begin(), std::ranges::size);
  return sizes;
}

std::map<int, Claim> swap_claims(const Operation& operation) {
  for (const auto& [peer, transfer] : operation.peers) {
    network().send(peer, Channel::Topic::kTraining,
                   wire::encode(Claim{operation.group, operation.summed_width,
                                      sizes_of(transfer.from), sizes_of(transfer.to)}));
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
    if (claim.sent_sizes != sizes_of(transfer.to) ||
        claim.expected_sizes != sizes_of(transfer.from))
      throw Error("rank {} disagrees on a count", peer);
    std::string now;
    for (const std::span<const char> input : transfer.from) now.append(input.data(), input.size());
    if (now != transfer.issued) throw Error("an input changed while its operation was in flight");
  }
  for (const auto& [peer, transfer] : operation.peers) {
    const std::string& bytes = claims.at(peer).bytes;
    if (operation.summed_width == 0 || peer == operation.peers.begin()->first) {
      size_t at = 0;
      for (const std::span<char> output : transfer.to)
        at += bytes.copy(output.data(), output.size(), at);
    } else {
      (operation.summed_width == sizeof(float) ? add<float> : add<double>)(transfer.to[0], bytes);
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
  if (!settled_) throw Error("a stream was marked before NCCL had queued its operation");
  follows_compute_ = false;
  return std::make_shared<StreamMark>(queue_);
}

void Stream::enqueue(Operation operation) {
  if (!follows_compute_) throw Error("an operation may start before its input is computed");
  if (group_.empty()) group_ = operation.group;
  if (group_ != operation.group) throw Error("two groups share a stream");
  settled_ = false;
  queue_->push(std::move(operation));
}

void Queue::push(Operation operation) {
  operations_.push_back(std::move(operation));
  ++issued_;
}

bool Queue::run_until(size_t count) {
  while (ended_ < count && !operations_.empty() && !faults().stall && !faults().remote_error) {
    const Operation operation = std::move(operations_.front());
    operations_.pop_front();
    ++ended_;
    execute(operation);
  }
  return has_ended(count);
}

}  // namespace modex::nccl_double
