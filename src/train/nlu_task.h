#pragma once

#include <filesystem>
#include <optional>

#include "train/blueprint.h"
#include "train/staged.h"
#include "train/task.h"

namespace modex {

/// Training an intent and slot model. Building it loads the first weights, and checks that they
/// fit the corpus, but writes nothing.
class NluTask final : public Task {
 public:
  /// `corpus` must outlive it.
  NluTask(const RunConfig& config, Corpus& corpus, const Site& site);

  const UnitRegistry& registry() const override { return model_.registry(); }
  const Layout& layout() const override { return model_.layout(); }
  int64_t steps_per_epoch() const override { return batches_.steps_per_epoch(); }
  Contribution accumulate(GradientReducer& reducer) override;
  void prefetch() override;
  void end_step() override { balance_.end_step(corpus_->service.channel()); }
  std::span<const ExpertUsage> expert_usage() const override { return balance_.usage(); }
  std::optional<Scores> evaluate_dev() override { return evaluate_split(Split::kDev); }
  void end_training() override { stream_.close(); }
  Describer describer() const override;
  nlohmann::ordered_json state() const override;
  void restore(const nlohmann::ordered_json& state, int64_t steps) override;

  /// Goes back to a saved model and scores it on the test split, if there is one.
  std::optional<Scores> test_model(const std::filesystem::path& folder);

  /// A step's examples, counting from 0. Only on rank 0.
  std::vector<Example> global_batch(int64_t step);

  const ShardedModel& model() const { return model_; }

 private:
  NluTask(const RunConfig& config, Corpus& corpus, const Site& site, Blueprint blueprint);

  /// What decides which rows a step takes.
  nlohmann::ordered_json data_order() const;
  void check_can_continue(const std::filesystem::path& checkpoint) const;
  StagedShare next_share();
  std::optional<Scores> evaluate_split(Split split);

  RunConfig config_;
  Corpus* corpus_;
  ShardedModel model_;
  GateBalance balance_;
  BatchMaker batches_;
  BatchStream stream_;
  std::optional<StagedShare> prefetched_;
};

}  // namespace modex
