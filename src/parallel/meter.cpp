#include "parallel/meter.h"

#include "parallel/all_to_all_buffers.h"

namespace modex {
namespace {

class MeteredCommunicator final : public Communicator {
 public:
  MeteredCommunicator(std::unique_ptr<Communicator> inner, Traffic& traffic, std::vector<int> nodes)
      : inner_(std::move(inner)), traffic_(&traffic), nodes_(std::move(nodes)) {
    nodes_.resize(inner_->size());
  }

  Channel& channel() override { return inner_->channel(); }
  std::string_view name() const override { return inner_->name(); }
  void drain() override { inner_->drain(); }
  void wait_until(const std::function<bool()>& ready, std::string_view what) override {
    inner_->wait_until(ready, what);
  }

  std::unique_ptr<Work> all_reduce(const at::Tensor& tensor, std::string_view what) override {
    if (size() > 1) traffic_->reduced_bytes += static_cast<int64_t>(tensor.nbytes());
    return inner_->all_reduce(tensor, what);
  }

  at::Tensor all_to_all(const at::Tensor& input, std::span<const int64_t> send_rows,
                        std::span<const int64_t> receive_rows, std::string_view what) override {
    const int64_t row_bytes =
        static_cast<int64_t>(input.nbytes()) / std::max<int64_t>(input.size(0), 1);
    for (int peer = 0; peer < size(); ++peer) {
      if (peer != rank()) traffic_->exchanged_bytes += send_rows[peer] * row_bytes;
      if (is_far(peer)) traffic_->exchanged_bytes_between_nodes += send_rows[peer] * row_bytes;
    }
    return inner_->all_to_all(input, send_rows, receive_rows, what);
  }

  std::unique_ptr<Work> send_receive(const PeerBuffers& buffers, std::string_view what) override {
    for (const auto& [peer, tensor] : buffers.sends) {
      const auto bytes = static_cast<int64_t>(tensor.nbytes());
      traffic_->reduced_bytes += bytes;
      if (is_far(peer)) traffic_->reduced_bytes_between_nodes += bytes;
    }
    return inner_->send_receive(buffers, what);
  }

  std::unique_ptr<Communicator> split(int color) override {
    auto group = inner_->split(color);
    if (!group) return nullptr;
    std::vector<int> nodes = group->channel().all_gather(nodes_[rank()], "the ranks' nodes");
    return meter(std::move(group), *traffic_, std::move(nodes));
  }

 private:
  bool is_far(int peer) { return nodes_[peer] != nodes_[rank()]; }

  std::unique_ptr<Communicator> inner_;
  Traffic* traffic_;
  std::vector<int> nodes_;
};

}  // namespace

std::unique_ptr<Communicator> meter(std::unique_ptr<Communicator> group, Traffic& traffic,
                                    std::vector<int> nodes) {
  return std::make_unique<MeteredCommunicator>(std::move(group), traffic, std::move(nodes));
}

}  // namespace modex
