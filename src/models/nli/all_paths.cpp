#include "models/nli/all_paths.h"

#include <algorithm>
#include <cmath>

#include "core/fixed_point.h"

namespace modex {
namespace {

// The mixture alone lets each of two paths keep to one label, and never shows it the other.
constexpr float kOwnLossWeight = 0.5F;

// By way of the best score, whose share cannot underflow.
float log_sum_exp(std::span<const float> scores, std::span<const float> shares) {
  const int32_t best = first_best(scores);
  return scores[best] - std::log(shares[best]);
}

}  // namespace

// The agent's digits in base `modules`, with the first added to each of the others.
int32_t fixed_module(int32_t agent, int depth, int modules) {
  int32_t rest = agent;
  for (int i = 0; i < depth; ++i) rest /= modules;
  return (depth == 0 ? agent : agent + rest) % modules;
}

PathCredit credit_all_paths(Decisions& dispatch, std::span<const float> path_losses) {
  const size_t paths = dispatch.actions;
  PathCredit credit{.path_weights = std::vector<float>(path_losses.size())};
  dispatch.grads.assign(dispatch.outputs.size(), 0);
  std::vector<float> joint(paths);
  std::vector<float> posteriors(paths);
  for (size_t example = 0; example < dispatch.examples(); ++example) {
    const std::span<const float> scores = dispatch.scores(example);
    for (size_t k = 0; k < paths; ++k) joint[k] = scores[k] - path_losses[(example * paths) + k];
    const std::span<float> grads = dispatch.grads_of(example);
    softmax(joint, posteriors);
    softmax(scores, grads);
    credit.losses.push_back(log_sum_exp(scores, grads) - log_sum_exp(joint, posteriors));
    for (size_t k = 0; k < paths; ++k) {
      credit.path_weights[(example * paths) + k] = posteriors[k] + (kOwnLossWeight * grads[k]);
      grads[k] -= posteriors[k];
    }
  }
  return credit;
}

std::vector<int64_t> sum_path_shares(const Decisions& dispatch) {
  std::vector<int64_t> sums(dispatch.actions);
  std::vector<float> shares(dispatch.actions);
  for (size_t example = 0; example < dispatch.examples(); ++example) {
    softmax(dispatch.scores(example), shares);
    for (size_t k = 0; k < sums.size(); ++k) sums[k] += to_fixed_point(shares[k]);
  }
  return sums;
}

PathBalance::PathBalance(std::span<const int64_t> share_sums, int64_t examples) {
  const double even = static_cast<double>(examples) / static_cast<double>(share_sums.size());
  // The share of a path that nothing takes may have been rounded to zero.
  for (const int64_t sum : share_sums)
    log_ratios_.push_back(std::log(from_fixed_point(std::max<int64_t>(sum, 1)) / even));
}

double PathBalance::loss() const {
  double total = 0;
  for (const double log_ratio : log_ratios_) total += std::exp(log_ratio) * log_ratio;
  return total / static_cast<double>(log_ratios_.size());
}

void PathBalance::add_gradients(Decisions& dispatch, double weight) const {
  std::vector<float> shares(dispatch.actions);
  for (size_t example = 0; example < dispatch.examples(); ++example) {
    softmax(dispatch.scores(example), shares);
    double mean = 0;
    for (size_t k = 0; k < shares.size(); ++k) mean += shares[k] * log_ratios_[k];
    const std::span<float> grads = dispatch.grads_of(example);
    for (size_t k = 0; k < shares.size(); ++k)
      grads[k] += static_cast<float>(weight * shares[k] * (log_ratios_[k] - mean));
  }
}

}  // namespace modex
