#include "models/nli/decisions.h"

#include <algorithm>
#include <cmath>

#include "core/random.h"

namespace modex {
namespace {

int32_t sample(std::span<const float> probabilities, Random& random) {
  double left = random.uniform();
  const auto last = static_cast<int32_t>(probabilities.size()) - 1;
  for (int32_t action = 0; action < last; ++action) {
    left -= probabilities[action];
    if (left < 0) return action;
  }
  return last;
}

float gumbel_noise(Random& random) {
  const double above_zero = std::max(random.uniform(), 0x1p-53);
  return static_cast<float>(-std::log(-std::log(above_zero)));
}

/// `soft` has room for a distribution over the actions.
int32_t explore(Learner rule, std::span<const float> scores, const Exploration& exploration,
                Random random, std::span<float> soft) {
  switch (rule) {
    case Learner::kReinforce:
    case Learner::kActorCritic:
      softmax(scores, soft);
      return sample(soft, random);
    case Learner::kWpl:
      return sample(scores, random);
    case Learner::kGumbel:
      for (size_t action = 0; action < scores.size(); ++action)
        soft[action] = scores[action] + gumbel_noise(random);
      softmax(soft, soft, exploration.temperature());
      return first_best(soft);
    case Learner::kAllPaths:
      return first_best(scores);
    default:
      return random.uniform() < exploration.epsilon
                 ? static_cast<int32_t>(random.below(scores.size()))
                 : first_best(scores);
  }
}

}  // namespace

void softmax(std::span<const float> scores, std::span<float> out, double temperature) {
  const float best = scores[first_best(scores)];
  float total = 0;
  for (size_t i = 0; i < scores.size(); ++i)
    total += out[i] = std::exp((scores[i] - best) / static_cast<float>(temperature));
  for (size_t i = 0; i < scores.size(); ++i) out[i] /= total;
}

int32_t first_best(std::span<const float> scores) {
  return static_cast<int32_t>(std::ranges::max_element(scores) - scores.begin());
}

void Decisions::choose(const Exploration* exploration, int layer) {
  chosen.resize(examples());
  if (exploration == nullptr) {
    for (size_t i = 0; i < examples(); ++i) chosen[i] = first_best(scores(i));
    return;
  }
  grads.assign(outputs.size(), 0);
  relaxed.resize(outputs.size());
  for (size_t i = 0; i < examples(); ++i) {
    chosen[i] = explore(rule, scores(i), *exploration, Random(exploration->keys[i]).fork(layer),
                        std::span(relaxed).subspan(i * width(), actions));
  }
}

}  // namespace modex
