#include "models/encoders/families.h"

#include <algorithm>

namespace modex {
namespace {

FamilyDescription bert() {
  return {.class_name = "Bert",
          .prefix = "bert.",
          .layers = "encoder.layer.",
          .parts = {{"embeddings.words", {"embeddings.word_embeddings"}},
                    {"embeddings.positions", {"embeddings.position_embeddings"}},
                    {"embeddings.segment", {"embeddings.token_type_embeddings"}},
                    {"embeddings.norm", {"embeddings.LayerNorm"}},
                    {"qkv", {"attention.self.query", "attention.self.key", "attention.self.value"}},
                    {"attention_output", {"attention.output.dense"}},
                    {"attention_norm", {"attention.output.LayerNorm"}},
                    {"up", {"intermediate.dense"}},
                    {"down", {"output.dense"}},
                    {"output_norm", {"output.LayerNorm"}}},
          .sizes = {{"vocab_size", &EncoderShape::vocabulary},
                    {"hidden_size", &EncoderShape::width},
                    {"num_hidden_layers", &EncoderShape::layers},
                    {"num_attention_heads", &EncoderShape::heads},
                    {"intermediate_size", &EncoderShape::inner_width},
                    {"max_position_embeddings", &EncoderShape::positions}},
          .fixed = {{"hidden_act", "gelu"}, {"position_embedding_type", "absolute"}},
          .epsilon_key = "layer_norm_eps"};
}

FamilyDescription xlm_roberta() {
  FamilyDescription family = bert();
  family.class_name = "XLMRoberta";
  family.prefix = "roberta.";
  family.read = [](const Json& config, EncoderShape& shape) {
    shape.first_position = whole_number(config, "pad_token_id", 1) + 1;
  };
  return family;
}

FamilyDescription roberta() {
  FamilyDescription family = xlm_roberta();
  family.class_name = "Roberta";
  family.tokenizer_class = "RobertaTokenizer";
  return family;
}

FamilyDescription distilbert() {
  return {.class_name = "DistilBert",
          .prefix = "distilbert.",
          .layers = "transformer.layer.",
          .parts = {{"embeddings.words", {"embeddings.word_embeddings"}},
                    {"embeddings.positions", {"embeddings.position_embeddings"}},
                    {"embeddings.norm", {"embeddings.LayerNorm"}},
                    {"qkv", {"attention.q_lin", "attention.k_lin", "attention.v_lin"}},
                    {"attention_output", {"attention.out_lin"}},
                    {"attention_norm", {"sa_layer_norm"}},
                    {"up", {"ffn.lin1"}},
                    {"down", {"ffn.lin2"}},
                    {"output_norm", {"output_layer_norm"}}},
          .sizes = {{"vocab_size", &EncoderShape::vocabulary},
                    {"dim", &EncoderShape::width},
                    {"n_layers", &EncoderShape::layers},
                    {"n_heads", &EncoderShape::heads},
                    {"hidden_dim", &EncoderShape::inner_width},
                    {"max_position_embeddings", &EncoderShape::positions}},
          .fixed = {{"activation", "gelu"}}};
}

FamilyDescription mpnet() {
  FamilyDescription family = bert();
  family.class_name = "MPNet";
  family.prefix = "mpnet.";
  family.parts.erase("embeddings.segment");
  family.parts["embeddings.relative_bias"] = {"encoder.relative_attention_bias"};
  family.parts["qkv"] = {"attention.attn.q", "attention.attn.k", "attention.attn.v"};
  family.parts["attention_output"] = {"attention.attn.o"};
  family.parts["attention_norm"] = {"attention.LayerNorm"};
  family.tokenizer_class = "MPNetTokenizer";
  family.fixed = {{"hidden_act", "gelu"}, {"relative_attention_num_buckets", 32}};
  family.read = [](const Json& /*config*/, EncoderShape& shape) { shape.first_position = 2; };
  return family;
}

constexpr const char* kGlobalLayer = "full_attention";
constexpr const char* kLocalLayer = "sliding_attention";

Json layer_types(const RotaryLayers& rotary, size_t layers) {
  Json types = Json::array();
  while (types.size() < layers)
    types.push_back(rotary.is_global(std::ssize(types)) ? kGlobalLayer : kLocalLayer);
  return types;
}

// transformers 5 writes `layer_types` and `rope_parameters`, and reads the older keys too.
void read_rotary(const Json& config, EncoderShape& shape) {
  const auto given = [](const Json& json, const char* key) {
    return json.contains(key) && !json[key].is_null() ? json[key] : Json::object();
  };
  const auto theta = [&](const char* kind, const char* older_key, double usual) {
    const Json rope = given(given(config, "rope_parameters"), kind);
    require_setting(rope, "rope_type", "default");
    return rope.value("rope_theta", config.value(older_key, usual));
  };
  require_setting(config, "rope_scaling", nullptr);
  require_setting(config, "head_dim", shape.width / std::max<int64_t>(shape.heads, 1));
  shape.rotary = {.global_every = whole_number(config, "global_attn_every_n_layers", 3),
                  .window = whole_number(config, "local_attention", 128) / 2,
                  .global_theta = theta(kGlobalLayer, "global_rope_theta", 160'000),
                  .local_theta = theta(kLocalLayer, "local_rope_theta", 10'000)};
  const Json types = given(config, "layer_types");
  if (types.empty()) return;
  shape.rotary.global_every = 1;
  while (shape.rotary.global_every < std::ssize(types) &&
         types.at(shape.rotary.global_every) != kGlobalLayer)
    ++shape.rotary.global_every;
  if (types != layer_types(shape.rotary, types.size()) || std::ssize(types) != shape.layers)
    throw InputError("layer_types must give {} to every nth layer from the first", kGlobalLayer);
}

void write_rotary(const EncoderShape& shape, Json& config) {
  config.update({{"global_attn_every_n_layers", shape.rotary.global_every},
                 {"local_attention", 2 * shape.rotary.window},
                 {"global_rope_theta", shape.rotary.global_theta},
                 {"local_rope_theta", shape.rotary.local_theta}});
  // Their defaults may lie outside the vocabulary.
  for (const char* token : {"pad", "bos", "eos", "cls", "sep"})
    config[std::string(token) + "_token_id"] = nullptr;
}

FamilyDescription modernbert() {
  return {.class_name = "ModernBert",
          .prefix = "model.",
          .layers = "layers.",
          .parts = {{"embeddings.words", {"embeddings.tok_embeddings"}},
                    {"embeddings.norm", {"embeddings.norm"}},
                    {"qkv", {"attn.Wqkv"}},
                    {"attention_output", {"attn.Wo"}},
                    {"attention_norm", {"attn_norm"}},
                    {"up", {"mlp.Wi"}},
                    {"down", {"mlp.Wo"}},
                    {"output_norm", {"mlp_norm"}},
                    {"final_norm", {"final_norm"}}},
          .pre_norm = true,
          .gated = true,
          .biases = false,
          .deep_head = true,
          .tokenizer_class = "PreTrainedTokenizerFast",
          .sizes = bert().sizes,
          .fixed = {{"hidden_activation", "gelu"},
                    {"attention_bias", false},
                    {"mlp_bias", false},
                    {"norm_bias", false}},
          .epsilon_key = "norm_eps",
          .usual_epsilon = 1e-5,
          .read = read_rotary,
          .write = write_rotary};
}

}  // namespace

const FamilyDescription& describe(Family family) {
  static const std::array<FamilyDescription, enum_names(Family{}).size()> kFamilies = {
      bert(), xlm_roberta(), roberta(), distilbert(), mpnet(), modernbert()};
  return kFamilies.at(static_cast<size_t>(family));
}

void require_setting(const Json& config, const std::string& key, const Json& supported) {
  if (!config.contains(key) || config[key] == supported) return;
  if (supported.is_null()) throw InputError("{} is set, which is not supported", key);
  throw InputError("{} is {}, but only {} is supported", key, config[key].dump(), supported.dump());
}

int64_t whole_number(const Json& config, const char* key, std::optional<int64_t> usual) {
  if (usual && !config.contains(key)) return *usual;
  const Json& value = config.at(key);
  if (!value.is_number_integer() || value < 0 || value.get<uint64_t>() > INT32_MAX)
    throw InputError("{} is {}, which is not a count", key, value.dump());
  return value;
}

}  // namespace modex
