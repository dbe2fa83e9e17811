#include "serve/batcher.h"

#include <algorithm>
#include <utility>

namespace modex {
namespace {

// Larger batches are hardly faster, and all who wait for one wait longer.
constexpr size_t kLargestBatch = 32;
constexpr size_t kEnoughBatchBytes = 2048;

size_t bytes_of(const Question& question) {
  const Pair* pair = std::get_if<Pair>(&question);
  return pair != nullptr ? pair->premise.size() + pair->hypothesis.size()
                         : std::get<std::string>(question).size();
}

}  // namespace

Batcher::Batcher(int threads, size_t most_waiting, std::function<void(size_t)> on_batch)
    : most_waiting_(most_waiting), on_batch_(std::move(on_batch)) {
  for (int i = 0; i < threads; ++i) workers_.emplace_back([this] { work(); });
}

Batcher::~Batcher() {
  const std::scoped_lock lock(mutex_);
  stopping_ = true;
  arrived_.notify_all();
}

std::vector<Answer> Batcher::answer(const Release& release, std::vector<Question> questions) {
  const size_t count = questions.size();
  if (count == 0) return {};
  Request request{&release, std::move(questions), std::vector<Answer>(count)};
  std::unique_lock lock(mutex_);
  if (waiting_ + count > most_waiting_)
    throw QueueFull("the server is overloaded: its queue holds at most {} texts", most_waiting_);
  queue_.push_back(&request);
  waiting_ += count;
  arrived_.notify_one();
  request.done.wait(lock, [&] { return request.finished == count; });
  if (request.failure) std::rethrow_exception(request.failure);
  return std::move(request.answers);
}

size_t Batcher::waiting() const {
  const std::scoped_lock lock(mutex_);
  return waiting_;
}

void Batcher::work() {
  for (std::vector<Item> batch = take_batch(); !batch.empty(); batch = take_batch()) {
    on_batch_(batch.size());
    run(batch);
    const std::scoped_lock lock(mutex_);
    for (const auto [request, index] : batch) {
      if (++request->finished == request->answers.size()) request->done.notify_one();
    }
  }
}

std::vector<Batcher::Item> Batcher::take_batch() {
  std::unique_lock lock(mutex_);
  ++idle_;
  arrived_.wait(lock, [this] { return stopping_ || !queue_.empty(); });
  // The other idle threads get their share.
  const size_t size = std::min(kLargestBatch, (waiting_ + idle_ - 1) / idle_);
  --idle_;
  std::vector<Item> batch;
  for (size_t bytes = 0; batch.size() < size && bytes < kEnoughBatchBytes;) {
    Request* next = queue_.front();
    if (!batch.empty() && next->release != batch[0].request->release) break;
    queue_.pop_front();
    batch.push_back({next, next->taken});
    bytes += bytes_of(next->questions[next->taken]);
    if (++next->taken < next->questions.size()) queue_.push_back(next);
  }
  waiting_ -= batch.size();
  if (waiting_ > 0) arrived_.notify_one();
  return batch;
}

void Batcher::run(std::span<const Item> batch) {
  try {
    std::vector<Question> questions;
    for (const auto [request, index] : batch) questions.push_back(request->questions[index]);
    std::vector<Answer> answers = batch[0].request->release->answer(questions);
    for (size_t i = 0; const auto [request, index] : batch)
      request->answers[index] = std::move(answers.at(i++));
  } catch (const std::exception&) {
    if (batch.size() == 1) {
      const std::scoped_lock lock(mutex_);
      batch[0].request->failure = std::current_exception();
      return;
    }
    // One client's question must not fail another's.
    for (const Item& item : batch) run({&item, 1});
  }
}

}  // namespace modex
