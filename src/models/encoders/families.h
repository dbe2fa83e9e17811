#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/json.h"
#include "models/encoders/shape.h"

namespace modex {

/// All that sets one family of encoders apart: how it computes, and how transformers stores it.
struct FamilyDescription {
  /// How its classes' names begin, and what they put before the encoder's tensors' names.
  std::string class_name;
  std::string prefix;
  /// What comes before a layer's number in those names.
  std::string layers;
  /// For each of our parts, the modules that are stacked to make it. An encoder computes with those
  /// that it has: without `embeddings.positions`, for instance, its positions are rotary.
  std::map<std::string, std::vector<std::string>> parts;

  /// Whether a block's input is normalized, in place of its sum with the output.
  bool pre_norm = false;
  /// Whether the feed-forward networks use GEGLU in place of GELU.
  bool gated = false;
  bool biases = true;
  /// Whether its token classifier has a dense layer and a norm before the last map.
  bool deep_head = false;
  /// What its repositories mean if they name none.
  std::string tokenizer_class;

  // The keys of config.json.
  std::vector<std::pair<const char*, int64_t EncoderShape::*>> sizes;
  /// Those that must have these values, if they are there.
  Json fixed;
  const char* epsilon_key = nullptr;
  double usual_epsilon = 1e-12;
  /// For any others.
  void (*read)(const Json& config, EncoderShape& shape) = nullptr;
  void (*write)(const EncoderShape& shape, Json& config) = nullptr;

  bool has(const std::string& part) const { return parts.contains(part); }
};

const FamilyDescription& describe(Family family);

/// Throws an InputError that names the key, if it is there with another value.
void require_setting(const Json& config, const std::string& key, const Json& supported);
/// Throws one unless the key has a count. It may be absent if there is a `usual` value.
int64_t whole_number(const Json& config, const char* key, std::optional<int64_t> usual = {});

}  // namespace modex
