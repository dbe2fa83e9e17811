#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <tuple>
#include <vector>

namespace modex {

/// Rows of equal width, on the host.
struct Points {
  int64_t width = 0;
  std::vector<float> values;

  size_t size() const { return values.size() / width; }
  std::span<const float> operator[](size_t row) const {
    return std::span(values).subspan(row * width, width);
  }
  std::span<float> operator[](size_t row) { return std::span(values).subspan(row * width, width); }
  void add(std::span<const float> more) {
    for (const float value : more) values.push_back(value);
  }
  static auto fields(auto& self) { return std::tie(self.width, self.values); }
};

/// The squared Euclidean distance from `point` to each of the first `distances.size()` points.
void squared_distances(const Points& points, std::span<const float> point,
                       std::span<float> distances);

struct Nearest {
  size_t index = 0;
  float squared_distance = std::numeric_limits<float>::infinity();
};
/// The first of equals.
Nearest nearest(const Points& points, std::span<const float> point);

}  // namespace modex
