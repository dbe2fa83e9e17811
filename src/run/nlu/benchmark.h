#pragma once

#include <filesystem>
#include <functional>

#include "config/run.h"
#include "core/phases.h"
#include "infer/nlu/sharded_model.h"

namespace modex {

struct BenchSettings {
  int steps = 20;
  int warmup = 3;
  /// Where to write the model's shape and the batches, for other trainers. Empty for nowhere.
  std::filesystem::path batches_file;
  /// Waits for the device.
  std::function<void()> settle;
  /// The peak since it was last called, or one that includes that.
  std::function<int64_t()> peak_memory_bytes;
  /// Called once all ranks have their model.
  std::function<void()> on_ready;
};

/// Complete on rank 0 only. Counts are totals over the timed steps and all ranks.
struct BenchResult {
  double seconds = 0;
  int64_t utterances = 0;
  int64_t tokens = 0;
  /// The encoder's matrix products, forward and backward, for real tokens.
  double flops = 0;
  double ceiling_flops_per_second = 0;
  double best_ceiling_flops_per_second = 0;
  int64_t exchanged_bytes = 0;
  int64_t reduced_bytes = 0;
  int64_t exchanged_bytes_between_nodes = 0;
  int64_t reduced_bytes_between_nodes = 0;
  /// Of the largest rank: its weights, gradients and moments, and its peak.
  int64_t state_bytes = 0;
  int64_t peak_memory_bytes = 0;
  /// The mean rank's.
  PhaseSeconds phase_seconds{};
};

/// Times the steps that `train` would take, and writes no model. All ranks call it together.
BenchResult run_benchmark(RunConfig config, DeviceContext context, const BenchSettings& settings);

}  // namespace modex
