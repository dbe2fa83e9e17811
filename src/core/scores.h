#pragma once

#include <cstdint>
#include <limits>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace modex {

/// The result of an evaluation, whatever the task.
struct Scores {
  /// As slot F1 is where there are no slots. It is null in JSON.
  static constexpr double kNotApplicable = std::numeric_limits<double>::quiet_NaN();

  struct Metric {
    std::string name;
    /// A fraction.
    double value = 0;
  };

  int64_t count = 0;
  /// The first one chooses the best model.
  std::vector<Metric> metrics;
};

nlohmann::ordered_json scores_to_json(const Scores& scores);
Scores scores_from_json(const nlohmann::ordered_json& json);

}  // namespace modex
