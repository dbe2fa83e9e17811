#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace modex::cpu {

/// A thread's working memory, which only grows.
class Scratch {
 public:
  /// Room that starts on a cache line, and holds until the next call.
  float* floats(int64_t count) {
    constexpr size_t kLine = 64;
    const size_t needed = count + (kLine / sizeof(float));
    if (numbers_.size() < needed) numbers_ = std::vector<float>(needed);
    void* first = numbers_.data();
    size_t bytes = needed * sizeof(float);
    return static_cast<float*>(std::align(kLine, 0, first, bytes));
  }

 private:
  std::vector<float> numbers_;
};

}  // namespace modex::cpu
