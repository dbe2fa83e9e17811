#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/wire.h"

namespace modex {

/// Small host messages within a group of ranks. Only the main thread may call it. Every wait has a
/// deadline, and `what` names the operation if it is missed.
class Channel {
 public:
  /// Messages between two ranks arrive in order within a topic.
  enum class Topic : uint8_t { kControl, kTraining, kEvaluation };

  virtual ~Channel() = default;
  virtual int rank() const = 0;
  virtual int size() const = 0;

  /// Returns at once. A rank may send to itself.
  virtual void send(int to, Topic topic, std::string bytes) = 0;
  virtual std::string receive(int from, Topic topic, std::string_view what) = 0;
  /// Replaces each value by its sum over all ranks.
  virtual void sum(std::span<int64_t> values, std::string_view what) = 0;

  /// Polls `ready` as any other wait does: messages keep flowing, and a failed peer ends it.
  virtual void wait_until(const std::function<bool()>& ready, std::string_view what) = 0;
  virtual double timeout_seconds() const = 0;

  bool is_root() const { return rank() == 0; }
  void barrier(std::string_view what);

  /// Rank 0 calls `make`, and every rank gets the result.
  template <typename Make>
  auto from_root(std::string_view what, Make make) {
    return wire::decode<decltype(make())>(broadcast(is_root() ? wire::encode(make()) : "", what));
  }

  /// Every rank's value in rank order on rank 0, and nothing elsewhere.
  template <typename T>
  std::vector<T> gather(const T& value, std::string_view what) {
    send(0, Topic::kControl, wire::encode(value));
    std::vector<T> values;
    for (int from = 0; is_root() && from < size(); ++from) {
      values.push_back(wire::decode<T>(receive(from, Topic::kControl, what)));
    }
    return values;
  }

  /// Every rank's value in rank order, on every rank.
  template <typename T>
  std::vector<T> all_gather(const T& value, std::string_view what) {
    std::vector<T> values = gather(value, what);
    return from_root(what, [&] { return std::move(values); });
  }

 private:
  std::string broadcast(std::string bytes, std::string_view what);
};

}  // namespace modex
