#pragma once

#include <filesystem>
#include <optional>

#include "train/nlu/calibrate.h"
#include "train/nlu/device_batch.h"
#include "train/nlu/initialization.h"
#include "train/task.h"

namespace modex {

/// Training an intent and slot model: all of it, or the domains of a minor update. Building it
/// loads the first weights, and checks that they fit the corpus, but writes nothing.
class NluTask final : public Task {
 public:
  /// Operations on all ranks, since the run began.
  struct Flops {
    double model = 0;
    /// Those that the router took by itself.
    double router = 0;
  };
  /// This rank's, in this job's steps.
  struct Tokens {
    int64_t shared = 0;
    int64_t expert = 0;
  };

  /// `corpus` must outlive it.
  NluTask(const RunConfig& config, NluCorpus& corpus, const DeviceContext& context,
          NluInitialization initialization);
  NluTask(const RunConfig& config, NluCorpus& corpus, const DeviceContext& context)
      : NluTask(config, corpus, context, find_initialization(config, corpus, Weights::kNeeded)) {}

  /// Whether the model waits for a separate classifier to be trained.
  bool needs_classifier() const;
  bool fits_router_each_epoch() const { return !update_ && model_.spec().routes_by_statistics(); }
  void adopt_classifier(const std::filesystem::path& model, double flops);

  const UnitRegistry& registry() const override { return model_.registry(); }
  const Layout& layout() const override { return model_.layout(); }
  int64_t steps_per_epoch() const override { return batches_.steps_per_epoch(); }
  TrainConfig adapted(const TrainConfig& train) const override;
  void start_training() override;
  Contribution accumulate(GradientReducer& reducer) override;
  void prefetch() override;
  UsageReader end_step() override { return balance_.end_step(layout().world()); }
  std::optional<Scores> evaluate_dev() override;
  /// The old labels' rows favour the first epochs, which have not yet learned the new ones.
  bool dev_can_choose() const override { return !update_ || !update_->adds_labels(); }
  void end_training() override { stream_.close(); }
  FrozenFiles frozen_files() const override;
  Describer describer() const override;
  nlohmann::ordered_json state() const override;
  void restore(const nlohmann::ordered_json& state, int64_t steps) override;

  /// Goes back to the weights that this run saved in a model folder.
  void go_back_to(const std::filesystem::path& folder);

  /// A step's examples, counting from 0. Only on rank 0.
  std::vector<Example> global_batch(int64_t step);

  const ShardedNluModel& model() const { return model_; }
  bool is_minor_update() const { return update_.has_value(); }
  Flops flops() const { return flops_; }
  Tokens tokens() const { return tokens_; }

 private:
  /// What decides which rows a step takes.
  nlohmann::ordered_json data_order() const;
  void check_can_continue(const std::filesystem::path& checkpoint) const;
  std::vector<std::string> make_rank_batches(const NluStore& store, int64_t step);
  DeviceBatch next_device_batch();
  void refresh_router(const MinorUpdate& update);
  void calibrate(const std::vector<Evidence>& of_dev);

  RunConfig config_;
  NluCorpus* corpus_;
  std::optional<MinorUpdate> update_;
  FrozenFiles loaded_;
  ShardedNluModel model_;
  GateBalance balance_;
  double label_smoothing_;
  BatchMaker batches_;
  BatchPartition partition_;
  NluStream stream_;
  std::optional<FrozenTrunk> frozen_trunk_;
  std::optional<DeviceBatch> prefetched_;
  Flops flops_;
  Tokens tokens_;
};

}  // namespace modex
