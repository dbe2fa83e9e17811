#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace modex {

/// The result of an evaluation, whatever the task.
struct Scores {
  struct Metric {
    std::string name;
    /// A fraction.
    double value = 0;
  };

  int64_t count = 0;
  /// The first one chooses the best model.
  std::vector<Metric> metrics;
};

}  // namespace modex
