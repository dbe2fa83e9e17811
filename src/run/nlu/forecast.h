#pragma once

#include <limits>
#include <string>
#include <vector>

#include "config/run.h"
#include "run/rates.h"
#include "train/nlu/cost.h"

namespace modex {

/// What a run would hold, compute and send on a given cluster.
struct Forecast {
  struct Rank {
    int node = 0;
    int replica = 0;
    std::vector<std::string> experts;
    /// Weights, gradients and its slices of Adam's moments.
    int64_t state_bytes = 0;
    /// An estimate for its largest micro-batch.
    int64_t activation_bytes = 0;
    /// For the copy from which a checkpoint is written in the background.
    int64_t snapshot_bytes = 0;
    // Means per step.
    double shared_tokens = 0;
    double expert_tokens = 0;
    double exchange_bytes = 0;
    double updated_weights = 0;
  };
  /// Bytes per step, by all ranks together.
  struct Sent {
    double all = 0;
    double between_nodes = 0;
  };
  /// The parts of a step, as if none overlapped another.
  struct Seconds {
    double compute = 0;
    double optimizer = 0;
    double within_nodes = 0;
    double between_nodes = 0;

    double total() const { return compute + optimizer + within_nodes + between_nodes; }
  };

  std::vector<Rank> ranks;
  int replicas = 1;
  int readers = 1;
  int64_t steps = 0;
  int64_t parameters = 0;
  Footprint footprint;
  int64_t model_bytes = 0;
  /// The model with Adam's moments.
  int64_t checkpoint_bytes = 0;
  Sent exchange;
  /// Gradients on their way to the ranks that update them, and the new weights on their way back.
  Sent reduction;
  /// From the readers.
  Sent batches;
  /// The busiest rank's tokens over the mean: in the worst step, and over all steps.
  double shared_imbalance = 1;
  double expert_imbalance = 1;
  double worst_expert_imbalance = 1;
  Seconds seconds;

  double bytes_between_nodes() const {
    return exchange.between_nodes + reduction.between_nodes + batches.between_nodes;
  }
};

struct Cluster {
  int ranks = 1;
  int ranks_per_node = 1;
  int64_t rank_memory_bytes = std::numeric_limits<int64_t>::max();
  Rates rates;
};

/// Partitions the first `steps` batches as a run would, or an epoch's if that is 0. It computes
/// nothing, and needs neither ranks nor pretrained weights.
Forecast forecast(RunConfig config, const Cluster& cluster, int64_t steps);

}  // namespace modex
