#include "models/encoders/layer.h"

#include <ATen/ops/cat.h>

#include "nn/attention.h"
#include "nn/dropout.h"
#include "nn/gelu.h"

namespace modex {
namespace {

std::string layer_name(int64_t layer) { return "layer." + std::to_string(layer); }

/// x + dropout(block(x)). The gradient that the block returns is new, so it can take the sum.
at::Tensor residual(const Tape& tape, const at::Tensor& x, const Layer::Block& block,
                    const PackingPtr& packing, const std::string& place) {
  const Tape inner = tape.fork();
  at::Tensor sum = dropout(inner, block(inner, x), packing, place, x);
  tape.record([inner](const at::Tensor& grad) {
    at::Tensor grad_x = inner.backward(grad);
    if (grad_x.defined()) grad_x.add_(grad);
    return grad_x;
  });
  return sum;
}

}  // namespace

FeedForward::FeedForward(Unit& unit, int64_t layer, const EncoderShape& shape)
    : up(unit, layer_name(layer) + ".up", shape.width, shape.inner_width),
      down(unit, layer_name(layer) + ".down", shape.inner_width, shape.width) {}

FeedForward::FeedForward(Unit& unit, int64_t layer, int64_t width, int64_t rank)
    : up(unit, layer_name(layer) + ".delta.up", width, rank),
      down(unit, layer_name(layer) + ".delta.down", rank, width, Parameter::Start::kZeros) {}

bool is_delta(const std::string& tensor) { return tensor.find(".delta.") != std::string::npos; }

at::Tensor FeedForward::operator()(const Tape& tape, const at::Tensor& x) const {
  const InPhase phase(Phase::kFeedForward);
  return down(tape, gelu(tape, up(tape, x)));
}

Layer::Layer(Unit& unit, int64_t layer, const EncoderShape& shape)
    : name_(layer_name(layer)),
      heads_(shape.heads),
      qkv_(unit, name_ + ".qkv", shape.width, 3 * shape.width),
      attention_output_(unit, name_ + ".attention_output", shape.width, shape.width),
      attention_norm_(unit, name_ + ".attention_norm", shape.width, shape.norm_epsilon),
      output_norm_(unit, name_ + ".output_norm", shape.width, shape.norm_epsilon) {}

at::Tensor Layer::normalize(const Tape& tape, const at::Tensor& x, const std::vector<Group>& groups,
                            LayerNorm Layer::* norm) {
  if (groups.size() == 1) return (groups[0].layer->*norm)(tape, x);
  std::vector<int64_t> sizes(groups.size());
  std::ranges::transform(groups, sizes.begin(), &Group::rows);
  std::vector<at::Tensor> parts = x.split_with_sizes(sizes);
  std::vector<Tape> arms;
  for (size_t i = 0; i < groups.size(); ++i)
    parts[i] = (groups[i].layer->*norm)(arms.emplace_back(tape.fork()), parts[i]);
  tape.record([arms, sizes](const at::Tensor& grad) {
    std::vector<at::Tensor> grads = grad.split_with_sizes(sizes);
    for (size_t i = 0; i < arms.size(); ++i) grads[i] = arms[i].backward(grads[i]);
    return at::cat(grads);
  });
  return at::cat(parts);
}

at::Tensor Layer::run(const Tape& tape, const at::Tensor& x, const PackingPtr& packing,
                      const std::vector<Group>& groups, const Block& feed_forward, bool x_learns) {
  const Layer& first = *groups[0].layer;
  std::vector<LinearGroup> qkvs;
  std::vector<LinearGroup> outputs;
  bool attention_learns = false;
  for (const auto& [layer, rows] : groups) {
    qkvs.push_back({layer->qkv_, rows});
    outputs.push_back({layer->attention_output_, rows});
    attention_learns = attention_learns || layer->qkv_.weight->grad.defined();
  }
  const Block attend = [&](const Tape& inner, const at::Tensor& input) {
    const InPhase phase(Phase::kAttention);
    const DropoutMask mask(inner.dropout(), first.name_ + ".weights");
    const at::Tensor qkv = grouped_linear(inner, input, qkvs, first.qkv_.outputs(), x_learns);
    return grouped_linear(inner, attention(inner, qkv, packing, first.heads_, mask), outputs,
                          input.size(1));
  };
  const Tape lower = tape.if_needed(x_learns || attention_learns);
  const at::Tensor attended =
      normalize(lower, residual(lower, x, attend, packing, first.name_ + ".attention"), groups,
                &Layer::attention_norm_);
  return normalize(tape, residual(tape, attended, feed_forward, packing, first.name_ + ".output"),
                   groups, &Layer::output_norm_);
}

}  // namespace modex
