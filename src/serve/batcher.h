#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "core/error.h"
#include "serve/release.h"

namespace modex {

class QueueFull : public Error {
 public:
  using Error::Error;
};

/// Threads that answer what is waiting in batches. A lone question waits for no company.
class Batcher {
 public:
  /// `on_batch` is told each batch's size.
  Batcher(int threads, size_t most_waiting, std::function<void(size_t)> on_batch);
  Batcher(const Batcher&) = delete;
  Batcher& operator=(const Batcher&) = delete;
  ~Batcher();

  /// Waits for the answers, or throws QueueFull at once. Requests take turns, so a large one holds
  /// up a small one for only a batch.
  std::vector<Answer> answer(const Release& release, std::vector<Question> questions);
  size_t waiting() const;
  size_t most_waiting() const { return most_waiting_; }

 private:
  struct Request {
    const Release* release = nullptr;
    std::vector<Question> questions;
    std::vector<Answer> answers;
    size_t taken = 0;
    size_t finished = 0;
    std::exception_ptr failure;
    std::condition_variable done;
  };
  struct Item {
    Request* request;
    size_t index;
  };

  void work();
  std::vector<Item> take_batch();
  void run(std::span<const Item> batch);

  size_t most_waiting_;
  std::function<void(size_t)> on_batch_;
  mutable std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<Request*> queue_;
  size_t waiting_ = 0;
  size_t idle_ = 0;
  bool stopping_ = false;
  std::vector<std::jthread> workers_;
};

}  // namespace modex
