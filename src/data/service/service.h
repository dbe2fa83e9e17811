#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <thread>

#include "data/service/nli_store.h"
#include "data/service/nlu_store.h"
#include "parallel/channel.h"

namespace modex {

/// Gives the first `readers` ranks a thread that owns the store. The other ranks never open it.
template <typename StoreType>
class ServiceOf {
 public:
  using View = StoreType::View;

  /// All ranks build it together. Throws an InputError if the readers see different stores.
  ServiceOf(Channel& channel, int readers, std::filesystem::path store, View view = {});

  Channel& channel() const { return *channel_; }
  int readers() const { return readers_; }
  bool reads_here() const { return channel_->rank() < readers_; }

  /// Queues `job(store)` on this rank's reader thread. Its errors come out of the future, as does
  /// an InputError if the store has changed meanwhile.
  template <typename Job>
  auto submit(Job job) {
    using Result = std::invoke_result_t<Job, const StoreType&>;
    const auto task = std::make_shared<std::packaged_task<Result(const StoreLender&)>>(
        [job = std::move(job)](const StoreLender& lend) {
          if constexpr (std::is_void_v<Result>) {
            lend(job);
          } else {
            std::optional<Result> found;
            lend([&](const StoreType& store) { found.emplace(job(store)); });
            return std::move(found).value();
          }
        });
    std::future<Result> result = task->get_future();
    enqueue([task](const StoreLender& lend) { (*task)(lend); });
    return result;
  }

  /// What `job` finds on rank 0, on every rank.
  template <typename Job>
  auto share(std::string_view what, Job job) {
    return channel_->from_root(what, [&] { return submit(job).get(); });
  }

  auto summary() {
    return share("the store's summary", [](const StoreType& store) { return store.summary(); });
  }

 private:
  using StoreUse = std::function<void(const StoreType&)>;
  using StoreLender = std::function<void(const StoreUse&)>;
  using Task = std::function<void(const StoreLender&)>;

  void enqueue(Task task);
  void serve(const std::stop_token& stop);

  Channel* channel_;
  int readers_;
  std::filesystem::path store_;
  View view_;
  std::mutex mutex_;
  std::condition_variable_any queued_;
  std::deque<Task> tasks_;
  std::jthread thread_;
};

/// Numbered batches, which the readers take turns to prepare and send steps ahead of their use.
template <typename StoreType>
class StreamOf {
 public:
  /// Makes a batch as one message per rank. It runs on the reader threads.
  using Producer = std::function<std::vector<std::string>(const StoreType&, int64_t batch)>;

  StreamOf(ServiceOf<StoreType>& service, Channel::Topic topic, int64_t batches, Producer producer);
  StreamOf(const StreamOf&) = delete;
  StreamOf& operator=(const StreamOf&) = delete;
  ~StreamOf();

  /// Skips the batches before this one. Only before the first is taken.
  void start_at(int64_t batch) { requested_ = sent_ = received_ = batch; }
  /// This rank's part of the next batch. All ranks take the same number of batches.
  std::string next();
  bool ended() const { return received_ == batches_; }
  /// Discards the batches that are already on their way, when all ranks stop early.
  void close();

 private:
  int reader_of(int64_t batch) const { return static_cast<int>(batch % service_->readers()); }
  std::string receive();

  ServiceOf<StoreType>* service_;
  Channel::Topic topic_;
  int64_t batches_;
  Producer producer_;
  std::deque<std::future<std::vector<std::string>>> prepared_;
  // Every rank keeps these counts alike, so each knows what is in flight without asking.
  int64_t requested_ = 0;
  int64_t sent_ = 0;
  int64_t received_ = 0;
};

using NluService = ServiceOf<NluStore>;
using NluStream = StreamOf<NluStore>;
using NliService = ServiceOf<NliStore>;
using NliStream = StreamOf<NliStore>;

}  // namespace modex
