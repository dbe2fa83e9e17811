#pragma once

#include <optional>
#include <vector>

#include "infer/sharded_model.h"
#include "parallel/move.h"
#include "train/frozen_trunk.h"
#include "train/sharing.h"

namespace modex {

/// A micro-batch with all its ids, labels and plans on the device.
struct StagedMicroBatch {
  TokenBatch batch;
  MovePlan move;
  RoutedBatch routed;
  /// None with gates, which choose the experts only as the rows reach them.
  std::optional<ExchangePlan> exchange;
  // Labels, in the order of their logits.
  at::Tensor branches;
  at::Tensor intents;
  at::Tensor tags;
  /// The trunk's output, if that is frozen and reused.
  at::Tensor states;
};

struct StagedShare {
  std::vector<StagedMicroBatch> micro_batches;
  // Of the global batch.
  int64_t utterances = 0;
  int64_t words = 0;
  int64_t tokens = 0;
  std::vector<uint8_t> used_branches;
  int64_t flops = 0;
  /// What this rank's experts take.
  int64_t expert_tokens = 0;
};

/// All the host's work on a share. It waits for neither the device nor other ranks, so it can run
/// while the step before is still being computed.
StagedShare stage(const ShardedModel& model, const StepShare& share,
                  const FrozenTrunk* frozen = nullptr);

}  // namespace modex
