#pragma once

#include <filesystem>
#include <memory>

#include "checkpoint/model_files.h"
#include "data/service.h"
#include "data/survey.h"
#include "infer/sharded_model.h"
#include "train/batches.h"
#include "train/task.h"

namespace modex {

/// Training a new intent and slot model. Building it gets the data and the encoder ready, and
/// checks them, but writes nothing to the model's folder.
class NluTask final : public Task {
 public:
  NluTask(const RunConfig& config, const Site& site, const std::filesystem::path& model_folder);

  const UnitRegistry& registry() const override { return model_->registry(); }
  const Layout& layout() const override { return model_->layout(); }
  int64_t steps_per_epoch() const override { return batches_.steps_per_epoch(); }
  Contribution accumulate(GradientReducer& reducer) override;
  std::optional<Scores> evaluate_dev() override { return evaluate_split(Split::kDev); }
  void save_model() override;
  void end_training() override { stream_.close(); }

  /// Goes back to the saved model and scores it on the test split, if there is one.
  std::optional<Scores> test_saved_model();

  const StoreSummary& data() const { return data_; }
  const ShardedModel& model() const { return *model_; }

 private:
  std::unique_ptr<ShardedModel> make_model(const Site& site);
  std::optional<Scores> evaluate_split(Split split);

  RunConfig config_;
  std::filesystem::path model_folder_;
  DatasetService service_;
  StoreSummary data_;
  /// Only on rank 0.
  Survey survey_;
  std::unique_ptr<ShardedModel> model_;
  ModelWriter writer_;
  BatchMaker batches_;
  BatchStream stream_;
};

}  // namespace modex
