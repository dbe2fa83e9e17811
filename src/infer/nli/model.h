#pragma once

#include <filesystem>
#include <memory>
#include <unordered_map>

#include "config/data.h"
#include "core/json.h"
#include "infer/placing.h"
#include "models/nli/network.h"
#include "parallel/device_context.h"
#include "text/pair.h"
#include "text/tokenizer.h"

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
  /// A transformer's, in place of the vocabulary.
  TokenizerSpec tokenizer;

  static NliDescription read(const std::filesystem::path& folder);
  /// Writes the vocabulary or the tokenizer, and returns what the manifest keeps.
  Json write(const std::filesystem::path& folder) const;
};

/// For training steps of so many pairs, or 0 for none. `context.world` is not used.
Placement place_experts(const NliSpec& spec, const UnitRegistry& registry,
                        const DeviceContext& context, int ranks, int batch_size);

/// One rank's part of a routing network, with its vocabulary. All ranks build it together. Its
/// weights are zero until they are initialized or loaded.
class NliModel {
 public:
  /// `batch_size` is that of training, if there is any.
  NliModel(NliDescription description, const DeviceContext& context, const TrainableSet& trainable,
           int batch_size = 0);

  static std::unique_ptr<NliModel> load(const std::filesystem::path& folder,
                                        const DeviceContext& context);

  const NliDescription& description() const { return description_; }
  const NliSpec& spec() const { return description_.spec; }
  const UnitRegistry& registry() const { return registry_; }
  const RoutingNetwork& network() const { return network_; }
  const Layout& layout() const { return layout_; }
  /// Whether this node's memory can also hold the copies that a background save makes.
  bool has_room_for_snapshots() const { return has_room_for_snapshots_; }

  /// Any thread may call it. Throws an InputError if a sentence has no words. A transformer's two
  /// parts make one sequence, with its special tokens, and the longer is cut to fit.
  EncodedPair encode(const Pair& pair) const;

 private:
  Placement place(const DeviceContext& context, const TrainableSet& trainable, int batch_size);
  std::vector<int32_t> encode(std::string_view sentence, std::string_view role) const;

  NliDescription description_;
  std::unordered_map<std::string_view, int32_t> numbers_;
  std::unique_ptr<Tokenizer> tokenizer_;
  UnitRegistry registry_;
  RoutingNetwork network_;
  Layout layout_;
  bool has_room_for_snapshots_;
};

}  // namespace modex
