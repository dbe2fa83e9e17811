#pragma once

#include <future>
#include <thread>

namespace modex {

/// A job on a thread of its own. Dropping it does not wait, so a hung disk cannot keep a failed
/// process alive; the job must therefore own all that it uses.
template <typename Result>
class Background {
 public:
  template <typename Job>
  explicit Background(Job job) {
    std::packaged_task<Result()> task(std::move(job));
    result_ = task.get_future();
    thread_ = std::thread(std::move(task));
  }
  Background(const Background&) = delete;
  Background& operator=(const Background&) = delete;
  ~Background() {
    if (thread_.joinable()) thread_.detach();
  }

  bool done() const {
    return result_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  }
  /// Call it once.
  Result take() {
    thread_.join();
    return result_.get();
  }

 private:
  std::future<Result> result_;
  std::thread thread_;
};

}  // namespace modex
