#pragma once

#include <filesystem>
#include <memory>
#include <unordered_map>

#include "config/data.h"
#include "core/json.h"
#include "models/nli/network.h"
#include "parallel/device_context.h"
#include "text/pair.h"

namespace modex {

/// All that a model of sentence pairs is, but its weights.
struct NliDescription {
  NliSpec spec;
  /// As NliSpec::words. The unknown word is spelled as nothing.
  std::vector<std::string> vocabulary;
  // Those of the data that it was trained on.
  Variant variant = kJoint;
  std::string signature_key;
  UnspacedWords unspaced_words = UnspacedWords::kCharacters;

  static NliDescription read(const std::filesystem::path& folder);
  /// Writes the vocabulary, and returns what the manifest keeps.
  Json write(const std::filesystem::path& folder) const;
};

/// A routing network with its vocabulary. Every rank holds all of it. Its weights are zero until
/// they are initialized or loaded.
class NliModel {
 public:
  NliModel(NliDescription description, const DeviceContext& context, const TrainableSet& trainable);

  static std::unique_ptr<NliModel> load(const std::filesystem::path& folder,
                                        const DeviceContext& context);

  const NliDescription& description() const { return description_; }
  const NliSpec& spec() const { return description_.spec; }
  const UnitRegistry& registry() const { return registry_; }
  const RoutingNetwork& network() const { return network_; }
  const Layout& layout() const { return layout_; }

  /// Any thread may call it. Throws an InputError if a sentence has no words.
  EncodedPair encode(const Pair& pair) const;

 private:
  std::vector<int32_t> encode(std::string_view sentence, std::string_view role) const;

  NliDescription description_;
  std::unordered_map<std::string_view, int32_t> numbers_;
  UnitRegistry registry_;
  RoutingNetwork network_;
  Layout layout_;
};

}  // namespace modex
