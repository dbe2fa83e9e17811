#include "models/encoders/layer.h"

#include "nn/attention.h"

namespace modex {
namespace {

std::string layer_name(int64_t layer) { return "layer." + std::to_string(layer); }

}  // namespace

FeedForward::FeedForward(Unit& unit, int64_t layer, const EncoderShape& shape)
    : up(unit, layer_name(layer) + ".up", shape.width, shape.inner_width),
      down(unit, layer_name(layer) + ".down", shape.inner_width, shape.width) {}

FeedForward::FeedForward(Unit& unit, int64_t layer, int64_t width, int64_t rank)
    : up(unit, layer_name(layer) + ".delta.up", width, rank),
      down(unit, layer_name(layer) + ".delta.down", rank, width, Parameter::Start::kZeros) {}

bool is_delta(const std::string& tensor) { return tensor.find(".delta.") != std::string::npos; }

at::Tensor FeedForward::operator()(const Tape& tape, const at::Tensor& x,
                                   const at::Tensor& sum) const {
  const InPhase phase(Phase::kFeedForward);
  const auto alone = [&](const Linear& map) {
    return maps_of({{map, x.size(0)}}, map.inputs(), map.outputs());
  };
  return feed_forward(tape, x, alone(up), alone(down), sum);
}

Layer::Layer(Unit& unit, int64_t layer, const EncoderShape& shape)
    : name_(layer_name(layer)),
      heads_(shape.heads),
      qkv_(unit, name_ + ".qkv", shape.width, 3 * shape.width),
      attention_output_(unit, name_ + ".attention_output", shape.width, shape.width),
      attention_norm_(unit, name_ + ".attention_norm", shape.width, shape.norm_epsilon),
      output_norm_(unit, name_ + ".output_norm", shape.width, shape.norm_epsilon) {}

at::Tensor Layer::run(const Tape& tape, const at::Tensor& x, const PackingPtr& packing,
                      const std::vector<Group>& groups, const Block& network, bool x_learns) {
  const Layer& first = *groups[0].layer;
  const int64_t width = x.size(1);
  std::vector<LinearGroup> qkvs;
  std::vector<LinearGroup> outputs;
  std::vector<NormGroup> attention_norms;
  std::vector<NormGroup> output_norms;
  for (const auto& [layer, rows] : groups) {
    qkvs.push_back({layer->qkv_, rows});
    outputs.push_back({layer->attention_output_, rows});
    attention_norms.push_back({&layer->attention_norm_, rows});
    output_norms.push_back({&layer->output_norm_, rows});
  }
  const MapsPtr qkv = maps_of(std::move(qkvs), width, 3 * width);
  const Block attend = [&](const Tape& inner, const at::Tensor& input) {
    const InPhase phase(Phase::kAttention);
    const DropoutMask mask(inner.dropout(), first.name_ + ".weights");
    const at::Tensor mixed =
        attention(inner, linear(inner, input, qkv, x_learns), packing, first.heads_, mask);
    return linear(inner, mixed, maps_of(outputs, width, width));
  };
  const at::Tensor attended =
      residual_norm(tape.if_needed(x_learns || qkv->learns()), x, attend, packing,
                    first.name_ + ".attention", std::move(attention_norms));
  return residual_norm(tape, attended, network, packing, first.name_ + ".output",
                       std::move(output_norms));
}

}  // namespace modex
