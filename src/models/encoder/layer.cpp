#include "models/encoder/layer.h"

#include "models/ops/attention.h"
#include "models/ops/dropout.h"
#include "models/ops/gelu.h"

namespace modex {
namespace {

std::string layer_name(int64_t layer) { return "layer." + std::to_string(layer); }

/// x + dropout(block(x)). The gradient that the block returns is new, so it can take the sum.
at::Tensor residual(const Pass& pass, const at::Tensor& x, const Layer::Block& block,
                    const PackingPtr& packing, const std::string& place) {
  const Pass inner = pass.fork();
  at::Tensor sum = dropout(inner, block(inner, x), packing, place, x);
  pass.record([inner](const at::Tensor& grad) {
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

at::Tensor FeedForward::operator()(const Pass& pass, const at::Tensor& x) const {
  const InPhase phase(Phase::kFeedForward);
  return down(pass, gelu(pass, up(pass, x)));
}

Layer::Layer(Unit& unit, int64_t layer, const EncoderShape& shape)
    : name_(layer_name(layer)),
      heads_(shape.heads),
      qkv_(unit, name_ + ".qkv", shape.width, 3 * shape.width),
      attention_output_(unit, name_ + ".attention_output", shape.width, shape.width),
      attention_norm_(unit, name_ + ".attention_norm", shape.width, shape.norm_epsilon),
      output_norm_(unit, name_ + ".output_norm", shape.width, shape.norm_epsilon) {}

at::Tensor Layer::operator()(const Pass& pass, const at::Tensor& x, const PackingPtr& packing,
                             const Block& feed_forward, bool x_learns) const {
  const Block attend = [&](const Pass& inner, const at::Tensor& input) {
    const InPhase phase(Phase::kAttention);
    const DropoutMask mask(inner.dropout(), name_ + ".weights");
    return attention_output_(inner,
                             attention(inner, qkv_(inner, input, x_learns), packing, heads_, mask));
  };
  const at::Tensor attended =
      attention_norm_(pass, residual(pass, x, attend, packing, name_ + ".attention"));
  return output_norm_(pass, residual(pass, attended, feed_forward, packing, name_ + ".output"));
}

}  // namespace modex
