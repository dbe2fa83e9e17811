#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace modex {

/// SplitMix64. Unlike the standard distributions, it gives the same draws with every library.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  /// An independent stream for one purpose, step or row. It does not advance this one.
  Random fork(uint64_t label) const { return Random(Random(Random(state_).next() ^ label).next()); }
  Random fork(std::string_view label) const {
    Random forked = *this;
    for (const char c : label) forked = forked.fork(static_cast<unsigned char>(c));
    return forked;
  }

  uint64_t next() {
    uint64_t z = state_ += 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27U)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31U);
  }
  size_t below(size_t bound) { return next() % bound; }
  /// In [0, 1).
  double uniform() { return static_cast<double>(next() >> 11U) * 0x1p-53; }

  template <typename T>
  void shuffle(std::vector<T>& items) {
    for (size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[below(i)]);
  }

 private:
  uint64_t state_;
};

}  // namespace modex
