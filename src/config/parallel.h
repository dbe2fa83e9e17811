#pragma once

#include <string>

#include "core/enums.h"

namespace modex {

enum class CommunicatorKind : uint8_t { kAuto, kMpi, kNccl };
constexpr auto enum_names(CommunicatorKind /*any*/) { return name_list("auto", "mpi", "nccl"); }

enum class ExchangeKind : uint8_t { kMove, kDispatch };
constexpr auto enum_names(ExchangeKind /*any*/) { return name_list("move", "dispatch"); }

struct ParallelConfig {
  /// Chosen from the ranks, the nodes and their memory.
  static constexpr int kAuto = 0;

  /// How many groups of ranks each hold every expert, and keep their tokens to themselves.
  int replicas = kAuto;
  /// The most ranks of one group that hold an expert.
  int copies = kAuto;
  /// "nccl", "mpi", or "auto" for NCCL when every rank has a GPU of its own.
  CommunicatorKind communicator = CommunicatorKind::kAuto;
  /// "move" takes utterances to their experts' ranks once; "dispatch" only sends tokens per layer.
  ExchangeKind exchange = ExchangeKind::kMove;
  /// Compute threads per rank; 0 takes the rank's share of the cores.
  int threads = 0;
  /// The longest that a rank waits for another once training has begun.
  double timeout_seconds = 1800;
};

}  // namespace modex
