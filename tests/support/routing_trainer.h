#pragma once

#include <functional>
#include <optional>

#include "core/random.h"
#include "infer/nli/model.h"
#include "models/nli/nearest.h"
#include "train/nli/reinforcement.h"
#include "train/nli/tally.h"
#include "train/stepper.h"

namespace modex {

/// Normal draws with a deviation of a quarter.
Points random_vectors(int words, int width, uint64_t seed);

/// Pairs of one to six words out of `words`, with any label and the signature "0" or "1".
std::vector<EncodedPair> random_pairs(int count, int words, uint64_t seed);

/// A routing network over given vectors that trains on pairs from memory.
class RoutingTrainer {
 public:
  struct Settings {
    RoutingConfig routing;
    TrainConfig train;
    bool learns_vectors = false;
    double dropout = 0;
    uint64_t seed = 1;
    /// Of a transformer with random weights, in place of the vectors.
    std::optional<EncoderShape> encoder;
  };

  RoutingTrainer(const DeviceContext& context, const Settings& settings, const Points& vectors);

  /// For k-means and Ward's method.
  void fit_clusters(PairBatch pairs);
  /// Each rank takes its part of the batch.
  double step(PairBatch batch, double epsilon);
  /// With the usual fall of epsilon, on batches of 64 fresh pairs.
  void train(int steps, const std::function<EncodedPair(Random&)>& draw);
  /// On 2000 fresh pairs.
  Scores score(const std::function<EncodedPair(Random&)>& draw) const;

  const NliModel& model() const { return model_; }
  const Reinforcement& reinforcement() const { return reinforcement_; }
  std::vector<float> weights() const;

 private:
  Settings settings_;
  NliModel model_;
  Reinforcement reinforcement_;
  Stepper stepper_;
};

std::vector<EncodedPair> draw_pairs(int count, const std::function<EncodedPair(Random&)>& draw,
                                    Random random);

}  // namespace modex
