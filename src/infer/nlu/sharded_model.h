#pragma once

#include <filesystem>
#include <limits>
#include <memory>

#include "infer/nlu/description.h"
#include "infer/nlu/entities.h"
#include "infer/nlu/placing.h"
#include "models/nlu/model.h"
#include "parallel/device_context.h"

namespace modex {

/// One rank's part of a model, with its tokenizer. All ranks build it together. Its weights are
/// zero until they are initialized or loaded.
class ShardedNluModel {
 public:
  ShardedNluModel(NluDescription model, const DeviceContext& context, const TrainableSet& trainable,
                  const Workload& workload = {});
  ShardedNluModel(const ShardedNluModel&) = delete;
  ShardedNluModel& operator=(const ShardedNluModel&) = delete;
  ~ShardedNluModel() = default;

  static std::unique_ptr<ShardedNluModel> load(const std::filesystem::path& folder,
                                               const DeviceContext& context);

  const NluDescription& description() const { return description_; }
  const NluSpec& spec() const { return description_.spec; }
  const Tokenizer& tokenizer() const { return *tokenizer_; }
  const EntityFinder& entity_finder() const { return entity_finder_; }
  const UnitRegistry& registry() const { return registry_; }
  UnitRegistry& registry() { return registry_; }
  const NluModel& network() const { return network_; }
  const Layout& layout() const { return layout_; }
  at::Device device() const { return device_; }
  void calibrate(const std::optional<Calibration>& calibration) {
    description_.spec.calibration = calibration;
  }
  /// Whether this node's memory can also hold the copies that a background save makes.
  bool has_room_for_snapshots() const { return has_room_for_snapshots_; }

  Encoding encode(std::string_view text, const Affixes& affixes = {}) const {
    return modex::encode(*tokenizer_, text, spec().encoder.longest_sequence(), affixes);
  }

 private:
  /// Freezes what does not learn, which decides what copies cost.
  Placement place(const DeviceContext& context, const TrainableSet& trainable,
                  const Workload& workload);

  NluDescription description_;
  std::unique_ptr<Tokenizer> tokenizer_;
  EntityFinder entity_finder_{spec().domains};
  UnitRegistry registry_;
  NluModel network_;
  Layout layout_;
  at::Device device_;
  bool has_room_for_snapshots_ = true;
};

}  // namespace modex
