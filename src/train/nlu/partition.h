#pragma once

#include <span>
#include <vector>

#include "parallel/placement.h"
#include "train/nlu/batches.h"

namespace modex {

/// An utterance at a rank that takes it through the layers above the trunk, for some of its routes.
struct Visit {
  /// Without the foreign branches that other ranks take.
  Example example;
  /// Whether its own branch is taken here.
  bool own = false;

  static auto fields(auto& self) { return std::tie(self.example, self.own); }
};

/// One rank's part of a micro-batch. Members are those of its replica group.
struct MicroBatch {
  /// What it takes through the trunk.
  std::vector<Example> examples;
  /// For each member, itself included, the examples that move on to it.
  std::vector<std::vector<int32_t>> departures;
  /// For each member, the utterances that come from it.
  std::vector<std::vector<Visit>> arrivals;
  /// Every member's tokens for every branch. Without gates, ExchangePlan takes them as they are.
  std::vector<int64_t> demand;

  static auto fields(auto& self) {
    return std::tie(self.examples, self.departures, self.arrivals, self.demand);
  }
};

/// One rank's part of a step, with all that it needs to know about the others' parts.
struct RankBatch {
  std::vector<MicroBatch> micro_batches;
  // Of the global batch.
  int64_t utterances = 0;
  int64_t words = 0;
  /// Over all routes.
  int64_t tokens = 0;
  std::vector<uint8_t> used_branches;
  int64_t flops = 0;

  static auto fields(auto& self) {
    return std::tie(self.micro_batches, self.utterances, self.words, self.tokens,
                    self.used_branches, self.flops);
  }
};

struct BatchPartition {
  std::vector<Branch> branches;
  int micro_batches = 1;
  /// Whether utterances go to their experts' ranks, as far as the balance of tokens allows.
  bool move = true;
  /// Whether they all do, whatever the balance.
  bool move_all = false;
  /// Whether an utterance always passes the trunk at its `fixed_rank`, which has kept the output.
  bool fixed_ranks = false;

  static BatchPartition of(const RunConfig& config, const NluSpec& spec) {
    return {spec.branches(), config.train.accumulation_steps,
            spec.has_experts() && config.parallel.exchange == ExchangeKind::kMove,
            spec.whole_encoders};
  }
};

int fixed_rank(std::span<const int32_t> ids, int ranks);

/// Where a micro-batch's `demand` goes in an expert layer, if gates spread it evenly.
std::vector<Placement::Flow> expected_flows(const NluSpec& spec,
                                            const std::vector<Branch>& branches,
                                            const Placement& placement, int replica,
                                            std::span<const int64_t> demand);
/// Their names, for people.
std::vector<std::string> experts_held_by(const NluSpec& spec, const Placement& placement, int rank);
/// The names of those that several ranks hold, each with its count.
std::vector<std::string> copied_experts(const NluSpec& spec, const Placement& placement);

/// Divides a global batch among ranks and micro-batches, evening out their tokens.
std::vector<RankBatch> partition_batch(std::span<const Example> examples,
                                       const Placement& placement, const BatchPartition& partition);

}  // namespace modex
