#pragma once

#include <filesystem>
#include <optional>

#include "checkpoint/model_files.h"
#include "train/setup.h"
#include "train/staged.h"
#include "train/task.h"

namespace modex {

/// Training a new intent and slot model. Building it gets the data and the encoder ready, and
/// checks them, but writes nothing to the model's folder.
class NluTask final : public Task {
 public:
  NluTask(const RunConfig& config, const Site& site, const std::filesystem::path& model_folder);

  const UnitRegistry& registry() const override { return model_.registry(); }
  const Layout& layout() const override { return model_.layout(); }
  int64_t steps_per_epoch() const override { return batches_.steps_per_epoch(); }
  Contribution accumulate(GradientReducer& reducer) override;
  void prefetch() override;
  std::optional<Scores> evaluate_dev() override { return evaluate_split(Split::kDev); }
  void save_model() override;
  void end_training() override { stream_.close(); }

  /// Goes back to the saved model and scores it on the test split, if there is one.
  std::optional<Scores> test_saved_model();

  /// A step's examples, counting from 0. Only on rank 0.
  std::vector<Example> global_batch(int64_t step);

  const StoreSummary& data() const { return setup_.data; }
  const ShardedModel& model() const { return model_; }

 private:
  StagedShare next_share();
  std::optional<Scores> evaluate_split(Split split);

  RunConfig config_;
  std::filesystem::path model_folder_;
  Setup setup_;
  ShardedModel model_;
  ModelWriter writer_;
  BatchMaker batches_;
  BatchStream stream_;
  std::optional<StagedShare> prefetched_;
};

}  // namespace modex
