#pragma once

#include <memory>
#include <vector>

#include "checkpoint/manifest.h"
#include "infer/nlu/predict.h"

namespace modex {

/// A whole model in one process, on which threads predict side by side.
class ServedModel {
 public:
  enum class Experts : uint8_t { kOnFirstUse, kAtOnce };

  /// `previous` must have read its experts at once. Where its files are the same, the two share
  /// their weights, and those files are only checked.
  ServedModel(const std::filesystem::path& folder, at::Device device,
              Experts experts = Experts::kOnFirstUse, const ServedModel* previous = nullptr);
  ServedModel(const ServedModel&) = delete;
  ServedModel& operator=(const ServedModel&) = delete;
  ~ServedModel();

  const NluSpec& spec() const { return model_->spec(); }
  /// How many units it has, and how many of them it took from the previous model.
  size_t units() const { return model_->registry().units().size(); }
  size_t shared_units() const { return shared_units_; }

  /// As the function of that name.
  std::vector<Prediction> predict(std::span<const std::string> texts, DomainRouting routing,
                                  std::span<const std::string> domains = {}) const;

 private:
  class PendingExperts;
  void load(const std::filesystem::path& folder, const UnitSet& units, const ServedModel* previous);

  Manifest manifest_;
  std::unique_ptr<Communicator> alone_;
  std::unique_ptr<ShardedNluModel> model_;
  /// By branch.
  std::vector<std::unique_ptr<PendingExperts>> pending_;
  size_t shared_units_ = 0;
};

}  // namespace modex
