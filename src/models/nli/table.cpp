#include "models/nli/table.h"

#include <algorithm>

#include "core/fixed_point.h"

namespace modex {
namespace {

/// The floor keeps every action in use.
void make_distribution(std::span<float> probabilities) {
  constexpr float kFloor = 1e-3F;
  float total = 0;
  for (float& probability : probabilities)
    total += probability = std::clamp(probability, kFloor, 1.0F);
  for (float& probability : probabilities) probability /= total;
}

}  // namespace

void PolicyTable::initialize(Random random) const {
  // A little noise keeps the agents from all starting on one path.
  constexpr double kNoise = 0.01;
  for (size_t first = 0; first < values.size(); first += actions + 1) {
    for (float& score : values.subspan(first, actions))
      score = static_cast<float>(rule == Learner::kWpl ? 1.0 / actions : kNoise * random.uniform());
    values[first + actions] = 0;
  }
}

Decisions PolicyTable::look_up(std::span<const int64_t> states) const {
  Decisions decisions{rule, actions};
  const size_t width = decisions.width();
  decisions.outputs.resize(states.size() * width);
  for (size_t i = 0; i < states.size(); ++i)
    std::copy_n(&values[states[i] * width], width, &decisions.outputs[i * width]);
  return decisions;
}

void PolicyTable::add_statistics(const Decisions& decisions, std::span<const int64_t> states,
                                 std::span<int64_t> sums) {
  const size_t width = decisions.width();
  for (size_t i = 0; i < states.size(); ++i) {
    for (size_t column = 0; column < width; ++column)
      sums[(states[i] * width) + column] += to_fixed_point(decisions.grads[(i * width) + column]);
  }
}

void PolicyTable::descend(std::span<const int64_t> sums, double rate) const {
  for (size_t first = 0; first < values.size(); first += actions + 1) {
    const auto row = sums.subspan(first, actions + 1);
    if (std::ranges::all_of(row, [](int64_t sum) { return sum == 0; })) continue;
    for (size_t column = 0; column < row.size(); ++column)
      values[first + column] -= static_cast<float>(rate * from_fixed_point(row[column]));
    if (rule == Learner::kWpl) make_distribution(values.subspan(first, actions));
  }
}

}  // namespace modex
