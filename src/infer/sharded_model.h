#pragma once

#include <filesystem>
#include <limits>
#include <memory>
#include <nlohmann/json_fwd.hpp>

#include "models/nlu/model.h"
#include "text/tokenizer.h"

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
  ShardedModel(ModelSpec spec, TokenizerSpec tokenizer, const Site& site,
               const TrainableSet& trainable);
  ShardedModel(const ShardedModel&) = delete;
  ShardedModel& operator=(const ShardedModel&) = delete;
  ~ShardedModel() = default;

  static std::unique_ptr<ShardedModel> load(const std::filesystem::path& folder, const Site& site);
  /// Writes the tokenizer into a model folder, and returns the rest for its manifest.
  nlohmann::ordered_json describe(const std::filesystem::path& folder) const;

  const ModelSpec& spec() const { return spec_; }
  const Tokenizer& tokenizer() const { return *tokenizer_; }
  const UnitRegistry& registry() const { return registry_; }
  const NluModel& network() const { return network_; }
  const Layout& layout() const { return layout_; }
  at::Device device() const { return device_; }

  Encoding encode(std::string_view text) const {
    return modex::encode(*tokenizer_, text, spec_.encoder.longest_sequence());
  }

 private:
  void check_host_memory(const Site& site) const;

  ModelSpec spec_;
  TokenizerSpec tokenizer_spec_;
  std::unique_ptr<Tokenizer> tokenizer_;
  UnitRegistry registry_;
  NluModel network_;
  Layout layout_;
  at::Device device_;
};

}  // namespace modex
