#include "models/encoders/layer.h"

#include "models/encoders/families.h"

namespace modex {
namespace {

std::string layer_name(int64_t layer) { return "layer." + std::to_string(layer); }

Linear layer_map(Unit& unit, int64_t layer, const EncoderShape& shape, const char* part,
                 int64_t inputs, int64_t outputs,
                 Parameter::Start start = Parameter::Start::kNormal) {
  return {unit, layer_name(layer) + part, inputs, outputs, start, describe(shape.family).biases};
}

AttentionPositions positions_in(const RotaryLayers& rotary, int64_t layer) {
  if (rotary.global_every == 0) return {};
  if (rotary.is_global(layer)) return {.rotary_theta = rotary.global_theta};
  return {.window = rotary.window, .rotary_theta = rotary.local_theta};
}

}  // namespace

FeedForward::FeedForward(Unit& unit, int64_t layer, const EncoderShape& shape)
    : up(layer_map(unit, layer, shape, ".up", shape.width, shape.up_width(shape.inner_width))),
      down(layer_map(unit, layer, shape, ".down", shape.inner_width, shape.width)) {}

FeedForward::FeedForward(Unit& unit, int64_t layer, const EncoderShape& shape, int64_t rank)
    : up(layer_map(unit, layer, shape, ".delta.up", shape.width, shape.up_width(rank))),
      down(layer_map(unit, layer, shape, ".delta.down", rank, shape.width,
                     Parameter::Start::kZeros)) {}

bool is_delta(const std::string& tensor) { return tensor.find(".delta.") != std::string::npos; }

at::Tensor FeedForward::operator()(const Tape& tape, const at::Tensor& x,
                                   const at::Tensor& sum) const {
  const InPhase phase(Phase::kFeedForward);
  const auto alone = [&](const Linear& map) {
    return maps_of({{map, x.size(0)}}, map.inputs(), map.outputs());
  };
  return feed_forward(tape, x, alone(up), alone(down), sum);
}

Layer::Layer(Unit& unit, int64_t layer, const Embeddings& embeddings)
    : Layer(unit, layer, embeddings.shape(), embeddings.relative_bias()) {}

Layer::Layer(Unit& unit, int64_t layer, const EncoderShape& shape, const Parameter* relative_bias)
    : name_(layer_name(layer)),
      heads_(shape.heads),
      pre_norm_(describe(shape.family).pre_norm),
      relative_bias_(relative_bias),
      positions_(positions_in(shape.rotary, layer)),
      qkv_(layer_map(unit, layer, shape, ".qkv", shape.width, 3 * shape.width)),
      attention_output_(
          layer_map(unit, layer, shape, ".attention_output", shape.width, shape.width)) {
  const auto norm = [&](const std::string& name) {
    return LayerNorm(unit, name, shape.width, shape.norm_epsilon, describe(shape.family).biases);
  };
  if (!pre_norm_ || layer > 0) attention_norm_ = norm(name_ + ".attention_norm");
  output_norm_ = norm(name_ + ".output_norm");
  if (pre_norm_ && layer + 1 == shape.layers) final_norm_ = norm("final_norm");
}

at::Tensor Layer::run(const Tape& tape, const at::Tensor& x, const PackingPtr& packing,
                      const std::vector<Group>& groups, const Block& network, bool x_learns) {
  const Layer& first = *groups[0].layer;
  const int64_t width = x.size(1);
  std::vector<LinearGroup> qkvs;
  std::vector<LinearGroup> outputs;
  for (const auto& [layer, rows] : groups) {
    qkvs.push_back({layer->qkv_, rows});
    outputs.push_back({layer->attention_output_, rows});
  }
  const auto norms = [&](std::optional<LayerNorm> Layer::* which) {
    std::vector<NormGroup> found;
    for (const auto& [layer, rows] : groups) {
      if (const auto& norm = layer->*which) found.push_back({&*norm, rows});
    }
    return found;
  };
  const std::vector<NormGroup> attention_norms = norms(&Layer::attention_norm_);
  const bool input_learns = x_learns || (first.pre_norm_ && any_learns(attention_norms));
  const MapsPtr qkv = maps_of(std::move(qkvs), width, 3 * width);
  AttentionPositions positions = first.positions_;
  positions.bias = tensor_of(first.relative_bias_, &Parameter::value);
  const Block attend = [&](const Tape& inner, const at::Tensor& input) {
    const InPhase phase(Phase::kAttention);
    const DropoutMask mask(inner.dropout(), first.name_ + ".weights");
    const at::Tensor mixed = attention(inner, linear(inner, input, qkv, input_learns), packing,
                                       first.heads_, mask, positions);
    return linear(inner, mixed, maps_of(outputs, width, width));
  };

  const auto residual = [&](const Tape& on, const at::Tensor& input, const Block& block,
                            const char* part, const std::vector<NormGroup>& own, bool learns) {
    return first.pre_norm_
               ? pre_norm_residual(on, input, block, packing, first.name_ + part, own, learns)
               : residual_norm(on, input, block, packing, first.name_ + part, own);
  };
  const at::Tensor attended = residual(tape.if_needed(input_learns || qkv->learns()), x, attend,
                                       ".attention", attention_norms, x_learns);
  const at::Tensor y =
      residual(tape, attended, network, ".output", norms(&Layer::output_norm_), true);
  return first.final_norm_ ? layer_norm(tape, y, norms(&Layer::final_norm_)) : y;
}

}  // namespace modex
