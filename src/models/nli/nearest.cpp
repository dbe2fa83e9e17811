#include "models/nli/nearest.h"

#include "kernels/simd.h"

namespace modex {
namespace {

inline float squared_distance(const float* a, const float* b, int64_t width) {
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int64_t i = 0; i < width; ++i) sum += (a[i] - b[i]) * (a[i] - b[i]);
  return sum;
}

}  // namespace

MODEX_VECTORIZED void squared_distances(const Points& points, std::span<const float> point,
                                        std::span<float> distances) {
  for (size_t row = 0; row < distances.size(); ++row)
    distances[row] = squared_distance(points[row].data(), point.data(), points.width);
}

MODEX_VECTORIZED Nearest nearest(const Points& points, std::span<const float> point) {
  Nearest best;
  for (size_t row = 0, rows = points.size(); row < rows; ++row) {
    const float distance = squared_distance(points[row].data(), point.data(), points.width);
    if (distance < best.squared_distance) best = {row, distance};
  }
  return best;
}

}  // namespace modex
