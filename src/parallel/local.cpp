#include <ATen/core/Tensor.h>

#include <deque>
#include <limits>
#include <map>
#include <thread>

#include "parallel/communicator.h"

namespace modex {
namespace {

class LocalChannel final : public Channel {
 public:
  int rank() const override { return 0; }
  int size() const override { return 1; }
  void sum(std::span<int64_t> /*values*/, std::string_view /*what*/) override {}

  double timeout_seconds() const override { return std::numeric_limits<double>::infinity(); }

  void wait_until(const std::function<bool()>& ready, std::string_view /*what*/) override {
    while (!ready()) std::this_thread::yield();
  }

  void send(int /*to*/, Topic topic, std::string bytes) override {
    mail_[topic].push_back(std::move(bytes));
  }

  std::string receive(int /*from*/, Topic topic, std::string_view what) override {
    std::deque<std::string>& queue = mail_[topic];
    if (queue.empty()) throw Error("nothing was sent for {}", what);
    std::string bytes = std::move(queue.front());
    queue.pop_front();
    return bytes;
  }

 private:
  std::map<Topic, std::deque<std::string>> mail_;
};

class FinishedWork final : public Work {
 public:
  void wait() override {}
};

class LocalCommunicator final : public Communicator {
 public:
  Channel& channel() override { return channel_; }
  std::string_view name() const override { return "local"; }

  std::unique_ptr<Work> all_reduce(const at::Tensor& /*tensor*/,
                                   std::string_view /*what*/) override {
    return finished_work();
  }

  at::Tensor all_to_all(const at::Tensor& input, std::span<const int64_t> /*send_rows*/,
                        std::span<const int64_t> /*receive_rows*/,
                        std::string_view /*what*/) override {
    return input;
  }

  std::unique_ptr<Work> send_receive(const PeerBuffers& /*buffers*/,
                                     std::string_view /*what*/) override {
    return finished_work();
  }

  std::unique_ptr<Communicator> split(int color) override {
    return color == kNoGroup ? nullptr : make_local_communicator();
  }

 private:
  LocalChannel channel_;
};

}  // namespace

std::unique_ptr<Work> finished_work() { return std::make_unique<FinishedWork>(); }

std::unique_ptr<Communicator> make_local_communicator() {
  return std::make_unique<LocalCommunicator>();
}

}  // namespace modex
