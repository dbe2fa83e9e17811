#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "models/nli/decisions.h"

// Credit from every path. An example's loss is -log sum_k q_k p_k, where q is the softmax of the
// dispatcher's scores and p_k is the probability that path k gives to the right answer. Nothing
// here knows what a path computes, or on which rank.
namespace modex {

/// The module that agent `agent` always takes at a depth. The first `modules` agents share no
/// module, and the first modules^depths have different paths.
int32_t fixed_module(int32_t agent, int depth, int modules);

struct PathCredit {
  /// For each example.
  std::vector<float> losses;
  /// For each example and path, the factor on the gradient of the path's own loss. It is q_k p_k as
  /// a share of its sum, plus q_k / 2 so that a path also learns from the examples that it fails.
  std::vector<float> path_weights;
};

/// `path_losses` has -log p_k for each example and path. Fills the dispatcher's `grads`.
PathCredit credit_all_paths(Decisions& dispatch, std::span<const float> path_losses);

/// The sum of q over these examples. It is in fixed point, so ranks can add theirs in any order.
std::vector<int64_t> sum_path_shares(const Decisions& dispatch);

/// How evenly a global batch uses the paths.
class PathBalance {
 public:
  /// `share_sums` is the total of `sum_path_shares` over the ranks.
  PathBalance(std::span<const int64_t> share_sums, int64_t examples);

  /// The KL divergence of the mean of q from the uniform distribution.
  double loss() const;
  /// Adds `weight` times its gradient to `grads`, on their scale: the batch's is their mean.
  void add_gradients(Decisions& dispatch, double weight) const;

 private:
  /// Of each path's mean share to the even one.
  std::vector<double> log_ratios_;
};

}  // namespace modex
