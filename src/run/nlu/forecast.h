#pragma once

#include <string>
#include <vector>

#include "config/run.h"
#include "train/nlu/cost.h"

namespace modex {

/// What a run would hold, compute and send on a given cluster.
struct Forecast {
  struct Rank {
    int node = 0;
    int replica = 0;
    std::vector<std::string> experts;
    /// Weights, gradients and Adam's moments.
    int64_t state_bytes = 0;
    /// An estimate for its largest micro-batch.
    int64_t activation_bytes = 0;
    /// For the copy from which a checkpoint is written in the background.
    int64_t snapshot_bytes = 0;
    // Means per step.
    double shared_tokens = 0;
    double expert_tokens = 0;
    double exchange_bytes = 0;
  };

  std::vector<Rank> ranks;
  int64_t steps = 0;
  int64_t parameters = 0;
  Footprint footprint;
  int64_t model_bytes = 0;
  /// The model with Adam's moments.
  int64_t checkpoint_bytes = 0;
  // Means per step, over all ranks together.
  double exchange_bytes = 0;
  double exchange_bytes_between_nodes = 0;
  double reduction_bytes = 0;
  /// The busiest rank's tokens over the mean: in the worst step, and over all steps.
  double shared_imbalance = 1;
  double expert_imbalance = 1;
};

struct Cluster {
  int ranks = 1;
  int ranks_per_node = 1;
};

/// Partitions the first `steps` batches as a run would, or an epoch's if that is 0. It computes
/// nothing, and needs neither ranks nor pretrained weights.
Forecast forecast(RunConfig config, Cluster cluster, int64_t steps);

}  // namespace modex
