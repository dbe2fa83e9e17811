#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "config/routing.h"

// Choosing actions. There are few of them, so this is all on the host.
namespace modex {

/// How training departs from the best action.
struct Exploration {
  double epsilon = 0;
  /// Each example's seed, which does not depend on its rank or its place in the batch.
  std::vector<uint64_t> keys;

  /// Of Gumbel-softmax.
  double temperature() const { return 0.1 + (9.9 * epsilon); }
};

/// What one policy decided for each example of a batch.
struct Decisions {
  static constexpr int32_t kNone = -1;

  Learner rule = Learner::kAdvantage;
  int actions = 0;
  /// For each example, a number for each action and then the state's value.
  std::vector<float> outputs;
  /// kNone for an example that had stopped.
  std::vector<int32_t> chosen;
  /// The gradient of each example's decision loss, laid out as `outputs`.
  std::vector<float> grads;
  /// Only for Gumbel-softmax: the relaxed choice, laid out likewise.
  std::vector<float> relaxed;

  size_t width() const { return actions + 1; }
  size_t examples() const { return outputs.size() / width(); }
  std::span<const float> scores(size_t example) const {
    return {&outputs[example * width()], static_cast<size_t>(actions)};
  }
  float value(size_t example) const { return outputs[(example * width()) + actions]; }
  std::span<float> grads_of(size_t example) { return {&grads[example * width()], width()}; }

  /// Fills `chosen` from `outputs`. Without `exploration` it takes the best action, the first of
  /// equals. `layer` keeps the draws of an example's decisions apart.
  void choose(const Exploration* exploration, int layer);
};

/// out = softmax(scores / temperature)
void softmax(std::span<const float> scores, std::span<float> out, double temperature = 1);
int32_t first_best(std::span<const float> scores);

}  // namespace modex
