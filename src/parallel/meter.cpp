#include "parallel/meter.h"

#include <ATen/core/Tensor.h>

namespace modex {
namespace {

class MeteredCommunicator final : public Communicator {
 public:
  MeteredCommunicator(std::unique_ptr<Communicator> inner, Traffic& traffic)
      : inner_(std::move(inner)), traffic_(&traffic) {}

  Channel& channel() override { return inner_->channel(); }
  std::string_view name() const override { return inner_->name(); }
  void drain() override { inner_->drain(); }

  std::unique_ptr<Work> all_reduce(const at::Tensor& tensor, std::string_view what) override {
    if (size() > 1) traffic_->reduced_bytes += static_cast<int64_t>(tensor.nbytes());
    return inner_->all_reduce(tensor, what);
  }

  at::Tensor all_to_all(const at::Tensor& input, std::span<const int64_t> send_rows,
                        std::span<const int64_t> receive_rows, std::string_view what) override {
    const size_t kept = input.narrow(0, 0, send_rows[rank()]).nbytes();
    traffic_->exchanged_bytes += static_cast<int64_t>(input.nbytes() - kept);
    return inner_->all_to_all(input, send_rows, receive_rows, what);
  }

  std::unique_ptr<Communicator> split(int color) override {
    auto group = inner_->split(color);
    return group ? meter(std::move(group), *traffic_) : nullptr;
  }

 private:
  std::unique_ptr<Communicator> inner_;
  Traffic* traffic_;
};

}  // namespace

std::unique_ptr<Communicator> meter(std::unique_ptr<Communicator> group, Traffic& traffic) {
  return std::make_unique<MeteredCommunicator>(std::move(group), traffic);
}

}  // namespace modex
