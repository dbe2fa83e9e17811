#pragma once

#include <limits>
#include <span>
#include <string>
#include <vector>

#include "config/run.h"
#include "nn/units.h"
#include "run/rates.h"
#include "train/cost.h"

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

/// It has no communicator.
DeviceContext context_on(const Cluster& cluster, const RunConfig& config);

/// Adds up the steps of a run that is only thought through.
class Forecaster {
 public:
  /// Unless `plan` is asked for more.
  static constexpr int64_t kMostSteps = 1000;

  /// Sequences, as attention sees them.
  struct Rows {
    int64_t tokens = 0;
    int64_t pairs = 0;

    void add(int64_t length, int64_t times = 1) {
      tokens += times * length;
      pairs += times * length * length;
    }
  };
  /// A rank's tokens in one step, and the bytes of its batch.
  struct Load {
    int64_t shared = 0;
    int64_t expert = 0;
    int64_t batch_bytes = 0;
  };

  /// `registry` and `shape` must outlive it.
  Forecaster(const UnitRegistry& registry, const EncoderShape& shape, Placement placement,
             const RunConfig& config, const Cluster& cluster);

  const Placement& placement() const { return placement_; }
  /// What the backward pass keeps of a feed-forward network with so many inner units.
  int64_t network_bytes(int64_t tokens, int64_t inner) const;
  /// The same for a whole layer, whose network takes `network_tokens`.
  int64_t layer_bytes(Rows rows, int64_t network_tokens) const;

  void add_tokens(int from, int to, int64_t tokens);
  void add_activations(int rank, int64_t bytes);
  void end_step(std::span<const Load> loads, std::span<const uint8_t> used_branches, double flops);

  /// Without the footprint and the experts' names.
  Forecast result() const;

 private:
  void add_message(Forecast::Sent& sent, int from, int to, int64_t bytes) const;
  void add_reductions(std::span<const uint8_t> used_branches);
  void project_transfers(Forecast& means) const;

  const UnitRegistry* registry_;
  const EncoderShape* shape_;
  Rates rates_;
  DeviceContext context_;
  int64_t number_bytes_;
  Placement placement_;
  std::vector<Bucket> buckets_;
  Forecast sums_;
};

}  // namespace modex
