#pragma once

#include <map>
#include <memory>

#include "checkpoint/manifest.h"
#include "infer/nlu/predict.h"

namespace modex {

/// A whole model in one process, which reads a domain's experts when a text first goes there. One
/// thread at a time uses it.
class ServedModel {
 public:
  ServedModel(const std::filesystem::path& folder, at::Device device);
  ServedModel(const ServedModel&) = delete;
  ServedModel& operator=(const ServedModel&) = delete;
  ~ServedModel();

  const NluSpec& spec() const { return model_.spec(); }
  /// As the function of that name.
  std::vector<Prediction> predict(std::span<const std::string> texts, DomainRouting routing,
                                  std::span<const std::string> domains = {});

 private:
  class PendingUnit;
  void load_experts(int branch);

  Manifest manifest_;
  std::unique_ptr<Communicator> alone_;
  ShardedNluModel model_;
  /// By branch.
  std::multimap<int, std::unique_ptr<PendingUnit>> pending_;
};

}  // namespace modex
