#include "models/encoders/shape.h"

#include <algorithm>

#include "models/encoders/families.h"

namespace modex {
namespace {

/// Far above any encoder's sizes, and low enough that their products do not overflow.
constexpr int64_t kLargestSize = int64_t{1} << 24;
constexpr int64_t kMostLayers = 1000;

bool is_size(int64_t size) { return size > 0 && size <= kLargestSize; }

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RotaryLayers, global_every, window, global_theta, local_theta)

int64_t EncoderShape::up_width(int64_t inner) const {
  return describe(family).gated ? 2 * inner : inner;
}

bool EncoderShape::is_valid() const {
  const auto rotates_well = [&] {
    return rotary.global_every > 0 && is_size(rotary.window) && rotary.global_theta > 0 &&
           rotary.local_theta > 0 && width / heads % 2 == 0;
  };
  return std::ranges::all_of(std::array{vocabulary, width, layers, heads, inner_width, positions},
                             is_size) &&
         layers <= kMostLayers && width % heads == 0 && first_position >= 0 &&
         longest_sequence() > 2 && norm_epsilon > 0 &&
         (describe(family).has("embeddings.positions") ? rotary == RotaryLayers{} : rotates_well());
}

void to_json(Json& json, const EncoderShape& shape) {
  json = {{"vocabulary", shape.vocabulary},
          {"width", shape.width},
          {"layers", shape.layers},
          {"heads", shape.heads},
          {"inner_width", shape.inner_width},
          {"positions", shape.positions},
          {"first_position", shape.first_position},
          {"norm_epsilon", shape.norm_epsilon},
          {"family", shape.family}};
  if (shape.rotary.global_every > 0) json["rotary"] = shape.rotary;
}

void from_json(const Json& json, EncoderShape& shape) {
  // Models that name no family are from when there were two.
  const Family unnamed = json.at("first_position") == 0 ? Family::kBert : Family::kXlmRoberta;
  shape = {json.at("vocabulary"),
           json.at("width"),
           json.at("layers"),
           json.at("heads"),
           json.at("inner_width"),
           json.at("positions"),
           json.at("first_position"),
           json.at("norm_epsilon"),
           json.value("family", unnamed),
           json.value("rotary", RotaryLayers{})};
}

EncoderShape shape_of_config(const Json& config) {
  const std::string type = config.at("model_type");
  const std::optional<Family> family = find_named<Family>(type);
  if (!family) {
    throw InputError("model_type is '{}', but the encoder types are {}", type,
                     listing(all_names<Family>()));
  }
  const FamilyDescription& description = describe(*family);
  require_setting(config, "is_decoder", false);
  require_setting(config, "quantization_config", nullptr);
  require_setting(config, "auto_map", nullptr);  // It names code that replaces the family's own.
  for (const auto& [key, value] : description.fixed.items()) require_setting(config, key, value);

  EncoderShape shape{.norm_epsilon = description.usual_epsilon, .family = *family};
  for (const auto& [key, size] : description.sizes) shape.*size = whole_number(config, key);
  if (description.epsilon_key != nullptr)
    shape.norm_epsilon = config.value(description.epsilon_key, shape.norm_epsilon);
  if (description.read != nullptr) description.read(config, shape);
  if (!shape.is_valid()) throw InputError("its sizes do not make an encoder");
  return shape;
}

Json config_of_shape(const EncoderShape& shape) {
  const FamilyDescription& description = describe(shape.family);
  Json config = {{"model_type", shape.family}};
  for (const auto& [key, size] : description.sizes) config[key] = shape.*size;
  config.update(description.fixed);
  if (description.epsilon_key != nullptr) config[description.epsilon_key] = shape.norm_epsilon;
  if (description.has("embeddings.segment")) config["type_vocab_size"] = 1;
  if (shape.first_position > 0) config["pad_token_id"] = shape.first_position - 1;
  if (description.write != nullptr) description.write(shape, config);
  return config;
}

EncoderShape read_encoder_shape(const std::filesystem::path& folder) {
  const std::filesystem::path file = folder / "config.json";
  return read_json(file, [&](const Json& config) {
    try {
      return shape_of_config(config);
    } catch (const InputError& error) {
      throw InputError("{}: {}", file.string(), error.what());
    }
  });
}

}  // namespace modex
