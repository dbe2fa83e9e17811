#pragma once

#include <ATen/core/Tensor.h>

#include <limits>
#include <vector>

#include "config/run.h"
#include "parallel/communicator.h"

namespace modex {

/// Where a model runs.
struct DeviceContext {
  Communicator* world = nullptr;
  at::Device device = at::kCPU;
  /// As in ParallelConfig.
  int replicas = ParallelConfig::kAuto;
  at::ScalarType precision = at::kFloat;
  /// Each rank's node. Empty when all share one.
  std::vector<int> nodes;
  /// The most that the ranks of this node can hold together on the CPU.
  int64_t node_memory_bytes = std::numeric_limits<int64_t>::max();
  /// The least that any rank has to itself on its device. The same on all ranks.
  int64_t rank_memory_bytes = std::numeric_limits<int64_t>::max();
  /// As in ParallelConfig.
  int copies = ParallelConfig::kAuto;
  /// Shared units' gradients are reduced together until they make so many bytes.
  int64_t bucket_bytes = int64_t{4} << 20;
  /// For one rank that predicts in fp32: a unit gets memory of its own when it is read, which a
  /// later model can share.
  bool allocates_units_apart = false;
};

inline at::ScalarType scalar_type_of(Precision precision) {
  return precision == Precision::kBf16 ? at::kBFloat16 : at::kFloat;
}

}  // namespace modex
