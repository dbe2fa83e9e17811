#pragma once

#include <cstdint>
#include <filesystem>
#include <nlohmann/json_fwd.hpp>

#include "core/enums.h"

namespace modex {

/// Each is described in families.cpp, and named by its `model_type` in transformers.
enum class Family : uint8_t { kBert, kXlmRoberta, kRoberta, kDistilBert, kMpnet, kModernBert };

constexpr auto enum_names(Family /*any*/) {
  return name_list("bert", "xlm-roberta", "roberta", "distilbert", "mpnet", "modernbert");
}

/// Rotary positions, in layers that take turns to see the whole sequence and a window of it.
struct RotaryLayers {
  /// The layers whose numbers this divides see the whole. 0 for an encoder that has none of this.
  int64_t global_every = 0;
  /// The others see this many tokens to each side.
  int64_t window = 0;
  double global_theta = 0;
  double local_theta = 0;

  bool is_global(int64_t layer) const { return layer % global_every == 0; }
  bool operator==(const RotaryLayers&) const = default;
};

/// A transformer encoder without its weights.
struct EncoderShape {
  int64_t vocabulary = 0;
  int64_t width = 0;
  int64_t layers = 0;
  int64_t heads = 0;
  int64_t inner_width = 0;
  int64_t positions = 0;
  /// RoBERTa and its kin number their positions from 2.
  int64_t first_position = 0;
  double norm_epsilon = 1e-5;
  Family family = Family::kBert;
  RotaryLayers rotary;

  /// The most pieces in a sequence, with the two that frame it.
  int64_t longest_sequence() const { return positions - first_position; }
  /// The outputs of the first map of a feed-forward network whose second has `inner` inputs.
  int64_t up_width(int64_t inner) const;
  /// The weights in both maps of such a network.
  int64_t network_weights(int64_t inner) const { return width * (up_width(inner) + inner); }
  bool is_valid() const;
  bool operator==(const EncoderShape&) const = default;
};

/// As in a model's manifest.
void to_json(nlohmann::ordered_json& json, const EncoderShape& shape);
void from_json(const nlohmann::ordered_json& json, EncoderShape& shape);

/// Reads the config.json of a Hugging Face folder, refusing a model that would compute otherwise.
EncoderShape read_encoder_shape(const std::filesystem::path& folder);
EncoderShape shape_of_config(const nlohmann::ordered_json& config);
/// The other way.
nlohmann::ordered_json config_of_shape(const EncoderShape& shape);

}  // namespace modex
