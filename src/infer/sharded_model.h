#pragma once

#include <filesystem>
#include <limits>
#include <memory>

#include "infer/description.h"
#include "models/nlu/model.h"

namespace modex {

/// Where a model runs.
struct Site {
  Communicator* world = nullptr;
  at::Device device = at::kCPU;
  int replicas = 1;
  at::ScalarType precision = at::kFloat;
  /// Each rank's node. Empty when all share one.
  std::vector<int> nodes;
  /// The most that the ranks of this node can hold together on the CPU.
  int64_t node_memory_bytes = std::numeric_limits<int64_t>::max();
};

inline at::ScalarType precision_named(const std::string& name) {
  return name == "bf16" ? at::kBFloat16 : at::kFloat;
}

/// One rank's part of a model, with its tokenizer. All ranks build it together. Its weights are
/// zero until they are initialized or loaded.
class ShardedModel {
 public:
  ShardedModel(ModelDescription model, const Site& site, const TrainableSet& trainable);
  ShardedModel(const ShardedModel&) = delete;
  ShardedModel& operator=(const ShardedModel&) = delete;
  ~ShardedModel() = default;

  static std::unique_ptr<ShardedModel> load(const std::filesystem::path& folder, const Site& site);

  const ModelDescription& description() const { return description_; }
  const ModelSpec& spec() const { return description_.spec; }
  const Tokenizer& tokenizer() const { return *tokenizer_; }
  const UnitRegistry& registry() const { return registry_; }
  const NluModel& network() const { return network_; }
  const Layout& layout() const { return layout_; }
  at::Device device() const { return device_; }
  /// Whether this node's memory can also hold the copies that a background save makes.
  bool has_room_for_snapshots() const { return has_room_for_snapshots_; }

  Encoding encode(std::string_view text) const {
    return modex::encode(*tokenizer_, text, spec().encoder.longest_sequence());
  }

 private:
  void check_host_memory(const Site& site);

  ModelDescription description_;
  std::unique_ptr<Tokenizer> tokenizer_;
  UnitRegistry registry_;
  NluModel network_;
  Layout layout_;
  at::Device device_;
  bool has_room_for_snapshots_ = true;
};

}  // namespace modex
