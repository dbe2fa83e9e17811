#include "models/nli/credit.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace modex {
namespace {

/// The gradient of -signal * log(probability of the chosen action).
void policy_gradient(Decisions& layer, size_t example, float signal) {
  const std::span<float> grads = layer.grads_of(example).first(layer.actions);
  softmax(layer.scores(example), grads);
  grads[layer.chosen[example]] -= 1;
  for (float& grad : grads) grad *= signal;
}

void learn_towards(Decisions& layer, size_t example, float target) {
  const std::span<float> grads = layer.grads_of(example);
  const int32_t action = layer.chosen[example];
  const float score = layer.scores(example)[action];
  const float surprise = target - layer.value(example);
  if (bootstraps(layer.rule)) {
    grads[action] = 2 * (score - target);
    return;
  }
  if (layer.rule == Learner::kReinforce) return policy_gradient(layer, example, target);
  grads.back() = -2 * surprise;
  if (layer.rule == Learner::kActorCritic) return policy_gradient(layer, example, surprise);
  grads[action] = layer.rule == Learner::kWpl ? -surprise * (surprise >= 0 ? 1 - score : score)
                                              : 2 * (score - surprise);
}

/// What a bootstrapping rule expects from this decision on.
double estimate(const Decisions& layer, size_t example) {
  const std::span<const float> scores = layer.scores(example);
  return scores[layer.rule == Learner::kSarsa ? layer.chosen[example] : first_best(scores)];
}

void assign_to_example(std::span<Decisions> layers, const Rewards& rewards, size_t example) {
  const auto decided = [&](const Decisions& layer) {
    return layer.chosen[example] != Decisions::kNone;
  };
  const auto steps = static_cast<double>(std::ranges::count_if(layers, decided));
  const double last = rewards.last[example];
  double so_far = last;
  double expected = last;
  for (size_t index = layers.size(); index-- > 0;) {
    Decisions& layer = layers[index];
    if (!decided(layer)) continue;
    const double own = rewards.collaboration * std::abs(last) / steps *
                       rewards.popularity[index].shares[layer.chosen[example]];
    so_far += own;
    double target = bootstraps(layer.rule) ? own + expected : so_far;
    if (index == 0 && rewards.dispatched) {
      target = rewards.external.empty()
                   ? so_far
                   : (rewards.alpha * so_far) + ((1 - rewards.alpha) * rewards.external[example]);
    }
    learn_towards(layer, example, static_cast<float>(target));
    expected = estimate(layer, example);
  }
}

}  // namespace

void Popularity::record(std::span<const int64_t> counts, int window) {
  const auto total = static_cast<double>(std::reduce(counts.begin(), counts.end()));
  if (total == 0) return;
  const double kept = std::pow(10.0, -total / window);
  for (size_t action = 0; action < shares.size(); ++action)
    shares[action] =
        (kept * shares[action]) + ((1 - kept) * static_cast<double>(counts[action]) / total);
}

void assign_credit(std::span<Decisions> layers, const Rewards& rewards) {
  if (layers.empty()) return;
  if (const Learner rule = layers.back().rule;
      rule == Learner::kGumbel || rule == Learner::kAllPaths)
    return;
  for (size_t example = 0; example < rewards.last.size(); ++example)
    assign_to_example(layers, rewards, example);
}

void relax_credit(Decisions& layer, std::span<const float> slopes, double temperature) {
  const bool of_all_actions = slopes.size() > layer.examples();
  for (size_t example = 0; example < layer.examples(); ++example) {
    const int32_t chosen = layer.chosen[example];
    if (chosen == Decisions::kNone) continue;
    const auto slope = [&](int action) {
      if (of_all_actions) return slopes[(example * layer.actions) + action];
      return action == chosen ? slopes[example] : 0.0F;
    };
    const float* shares = &layer.relaxed[example * layer.width()];
    float mean = 0;
    for (int action = 0; action < layer.actions; ++action) mean += shares[action] * slope(action);
    for (int action = 0; action < layer.actions; ++action) {
      layer.grads_of(example)[action] =
          shares[action] * (slope(action) - mean) / static_cast<float>(temperature);
    }
  }
}

}  // namespace modex
