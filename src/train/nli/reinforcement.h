#pragma once

#include <nlohmann/json_fwd.hpp>

#include "core/scores.h"
#include "models/nli/credit.h"
#include "models/nli/episode.h"
#include "parallel/channel.h"

namespace modex {

/// It falls in a straight line over the first half of the steps. `step` counts from 0.
double epsilon_at(const RoutingConfig& config, int64_t step, int64_t total_steps);

/// Takes a routing network through its steps: rewards, gradients and table updates. Whatever
/// crosses ranks here is a sum of integers, in two calls a step.
class Reinforcement {
 public:
  Reinforcement(const RoutingNetwork& network, Channel& channel, double dropout);

  /// Adds the gradients of this rank's part of a batch of `examples`, which may be empty, and
  /// updates the tables. Returns its share of the mean classification loss.
  double step(PairBatch own, int64_t examples, double epsilon,
              const OnGradients& on_gradients = {});

  /// Of the last global batch.
  std::span<const Scores::Metric> measures() const { return measures_; }
  /// For each decision layer, how many examples of it took each action.
  const std::vector<std::vector<int64_t>>& action_counts() const { return counts_; }

  nlohmann::ordered_json state() const;
  void restore(const nlohmann::ordered_json& state);

 private:
  double classify(Episode& episode, PairBatch own, Rewards& rewards) const;
  void pool_counts(Episode* episode, const Rewards& rewards, int64_t examples);
  void balance_paths(Episode* episode, int64_t examples);
  void add_reconstruction(const Episode& episode, Rewards& rewards) const;

  const RoutingNetwork* network_;
  const RoutingConfig* config_;
  Channel* channel_;
  double dropout_;
  std::vector<Popularity> popularity_;
  /// The recent mean of the reconstruction loss. 0 before the first step.
  double usual_reconstruction_ = 0;
  std::vector<std::vector<int64_t>> counts_;
  std::vector<Scores::Metric> measures_;
};

}  // namespace modex
