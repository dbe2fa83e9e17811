#include "data/service/service.h"

#include <optional>

#include "core/error.h"
#include "data/service/store_watch.h"
#include "parallel/consensus.h"

namespace modex {
namespace {

constexpr int64_t kSentAhead = 2;
constexpr int64_t kPreparedAhead = 6;

}  // namespace

template <typename StoreType>
ServiceOf<StoreType>::ServiceOf(Channel& channel, int readers, std::filesystem::path store,
                                View view)
    : channel_(&channel),
      readers_(std::min(readers, channel.size())),
      store_(std::move(store)),
      view_(std::move(view)) {
  if (reads_here()) thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
  const auto fingerprint = [](const StoreType& own) { return own.summary().fingerprint; };
  check_same_on_ranks(
      channel, "the store " + store_.string(), [&] { return submit(fingerprint).get(); }, readers_);
}

template <typename StoreType>
void ServiceOf<StoreType>::enqueue(Task task) {
  if (!reads_here()) throw Error("rank {} is not a reader", channel_->rank());
  const std::scoped_lock lock(mutex_);
  tasks_.push_back(std::move(task));
  queued_.notify_one();
}

template <typename StoreType>
void ServiceOf<StoreType>::serve(const std::stop_token& stop) {
  std::optional<StoreWatch> watch;
  std::optional<StoreType> store;
  // Afterwards, so that nothing that was read during a change gets out.
  const StoreLender lend = [&](const StoreUse& use) {
    StoreWatch& file = watch ? *watch : watch.emplace(store_);
    try {
      use(store ? *store : store.emplace(store_, view_));
    } catch (...) {
      file.check();  // A change is the likelier cause.
      throw;
    }
    file.check();
  };
  std::unique_lock lock(mutex_);
  while (queued_.wait(lock, stop, [this] { return !tasks_.empty(); })) {
    const Task task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task(lend);
    lock.lock();
  }
}

template <typename StoreType>
StreamOf<StoreType>::StreamOf(ServiceOf<StoreType>& service, Channel::Topic topic, int64_t batches,
                              Producer producer)
    : service_(&service), topic_(topic), batches_(batches), producer_(std::move(producer)) {}

template <typename StoreType>
StreamOf<StoreType>::~StreamOf() {
  // The jobs still use the producer.
  for (const auto& batch : prepared_) {
    if (batch.valid()) batch.wait();
  }
}

template <typename StoreType>
std::string StreamOf<StoreType>::next() {
  if (ended()) throw Error("the stream has only {} batches", batches_);
  Channel& channel = service_->channel();
  const auto until = [&](int64_t ahead) { return std::min(batches_, received_ + 1 + ahead); };
  for (; requested_ < until(kPreparedAhead * service_->readers()); ++requested_) {
    if (reader_of(requested_) != channel.rank()) continue;
    prepared_.push_back(service_->submit(
        [this, batch = requested_](const StoreType& store) { return producer_(store, batch); }));
  }
  for (; sent_ < until(kSentAhead); ++sent_) {
    if (reader_of(sent_) != channel.rank()) continue;
    std::vector<std::string> parts = prepared_.front().get();
    prepared_.pop_front();
    for (int to = 0; to < channel.size(); ++to) channel.send(to, topic_, std::move(parts.at(to)));
  }
  return receive();
}

template <typename StoreType>
void StreamOf<StoreType>::close() {
  while (received_ < sent_) receive();
  batches_ = received_;
}

template <typename StoreType>
std::string StreamOf<StoreType>::receive() {
  return service_->channel().receive(reader_of(received_++), topic_,
                                     "a batch from the dataset service");
}

template class ServiceOf<NluStore>;
template class StreamOf<NluStore>;
template class ServiceOf<NliStore>;
template class StreamOf<NliStore>;

}  // namespace modex
