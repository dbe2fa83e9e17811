#include "models/encoders/shape.h"

#include "core/json.h"

namespace modex {

bool EncoderShape::is_valid() const {
  return vocabulary > 0 && width > 0 && layers > 0 && heads > 0 && width % heads == 0 &&
         inner_width > 0 && first_position >= 0 && longest_sequence() > 2 && norm_epsilon > 0;
}

EncoderShape read_encoder_shape(const std::filesystem::path& folder) {
  const std::filesystem::path file = folder / "config.json";
  return read_json(file, [&](const Json& config) {
    const std::string type = config.at("model_type");
    if (type != "bert" && type != "xlm-roberta") {
      throw InputError("{}: model_type is '{}', but the encoder types are bert and xlm-roberta",
                       file.string(), type);
    }
    const auto require = [&](const char* key, const Json& supported) {
      if (config.value(key, supported) == supported) return;
      throw InputError("{}: {} is {}, but only {} is supported", file.string(), key,
                       config[key].dump(), supported.dump());
    };
    require("hidden_act", "gelu");
    require("position_embedding_type", "absolute");
    require("is_decoder", false);

    const EncoderShape shape{
        .vocabulary = config.at("vocab_size"),
        .width = config.at("hidden_size"),
        .layers = config.at("num_hidden_layers"),
        .heads = config.at("num_attention_heads"),
        .inner_width = config.at("intermediate_size"),
        .positions = config.at("max_position_embeddings"),
        .first_position = type == "bert" ? 0 : config.value("pad_token_id", 1) + 1,
        .norm_epsilon = config.value("layer_norm_eps", 1e-12)};
    if (!shape.is_valid()) throw InputError("{}: its sizes do not make an encoder", file.string());
    return shape;
  });
}

}  // namespace modex
