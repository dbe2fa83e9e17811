#pragma once

#include <string>

namespace modex {

struct ParallelConfig {
  /// How many groups of ranks each hold every expert once.
  int replicas = 1;
  /// "nccl", "mpi", or "auto" for NCCL when every rank has a GPU of its own.
  std::string communicator = "auto";
  /// "move" takes utterances to their experts' ranks once; "dispatch" only sends tokens per layer.
  std::string exchange = "move";
  /// Compute threads per rank; 0 takes the rank's share of the cores.
  int threads = 0;
  /// The longest that a rank waits for another once training has begun.
  double timeout_seconds = 1800;
};

}  // namespace modex
