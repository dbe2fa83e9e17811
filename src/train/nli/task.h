#pragma once

#include "config/run.h"
#include "train/nli/batches.h"
#include "train/nli/initialization.h"
#include "train/nli/reinforcement.h"
#include "train/nli/tally.h"
#include "train/task.h"

namespace modex {

/// A config's sentence pairs, imported and checked. All ranks build it together.
struct NliCorpus {
  NliCorpus(const RunConfig& config, Channel& channel);

  NliService service;
  NliSummary summary;
};

/// A transformer's trunk goes backward last, so all gradients above it can leave meanwhile.
OnGradients reduce_from_trunk(GradientReducer& reducer);

/// Natural language inference with a routing network.
class NliTask final : public Task {
 public:
  /// A new model, or that of the checkpoint `config.train.start_from`.
  NliTask(const RunConfig& config, NliCorpus& corpus, const DeviceContext& context);

  const UnitRegistry& registry() const override { return model_.registry(); }
  const Layout& layout() const override { return model_.layout(); }
  int64_t steps_per_epoch() const override { return batches_.steps_per_epoch(); }

  void start_training() override {}
  Contribution accumulate(GradientReducer& reducer) override;
  void prefetch() override {}

  std::span<const Scores::Metric> measures() const override { return reinforcement_.measures(); }
  std::optional<Scores> evaluate_dev() override;
  void end_training() override { stream_.close(); }

  FrozenFiles frozen_files() const override;
  Describer describer() const override;
  Json state() const override { return reinforcement_.state(); }
  void restore(const Json& state, int64_t steps) override;

  const NliModel& model() const { return model_; }
  const Reinforcement& reinforcement() const { return reinforcement_; }
  /// Only on a reader. `step` counts from 0.
  std::vector<EncodedPair> global_batch(int64_t step);
  NliTally evaluate(Split split);
  /// Whether a routed model has all but stopped routing.
  bool has_collapsed(const NliTally& tally) const;

 private:
  NliTask(const RunConfig& config, NliCorpus& corpus, const DeviceContext& context,
          NliInitialization initialization);
  int64_t total_steps() const { return config_.train.epochs * steps_per_epoch(); }

  RunConfig config_;
  NliCorpus* corpus_;
  NliModel model_;
  Reinforcement reinforcement_;
  PerSplit<EncodedSplit> rows_;
  NliBatches batches_;
  NliStream stream_;
  int64_t steps_ = 0;
  bool collapsed_ = false;
};

}  // namespace modex
