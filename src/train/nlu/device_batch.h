#pragma once

#include <optional>
#include <vector>

#include "infer/nlu/sharded_model.h"
#include "parallel/move.h"
#include "train/nlu/frozen_trunk.h"
#include "train/nlu/partition.h"

namespace modex {

/// A micro-batch with all its ids, labels and plans on the device.
struct DeviceMicroBatch {
  TokenBatch batch;
  MovePlan move;
  RoutedBatch routed;
  /// None with gates, which choose the experts only as the rows reach them.
  std::optional<ExchangePlan> exchange;
  // Labels, in the order of their logits.
  at::Tensor router_classes;
  at::Tensor intents;
  at::Tensor tags;
  /// The trunk's output, if that is frozen and reused.
  at::Tensor states;
};

struct DeviceBatch {
  std::vector<DeviceMicroBatch> micro_batches;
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
DeviceBatch stage(const ShardedNluModel& model, const RankBatch& share,
                  const FrozenTrunk* frozen = nullptr);

}  // namespace modex
