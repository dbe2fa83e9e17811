#include "nn/norm.h"

#include <ATen/ops/native_layer_norm.h>
#include <ATen/ops/native_layer_norm_backward.h>

#include "nn/rows.h"

namespace modex {

LayerNorm::LayerNorm(Unit& unit, const std::string& name, int64_t width, double epsilon)
    : weight_(&unit.declare(name + ".weight", {width}, Parameter::Start::kOnes)),
      bias_(&unit.declare(name + ".bias", {width}, Parameter::Start::kZeros)),
      epsilon_(epsilon) {}

at::Tensor LayerNorm::operator()(const Tape& tape, const at::Tensor& x) const {
  // libtorch's CPU kernel would add up the weights' gradients over all rows in bf16.
  if (x.is_cpu() && x.scalar_type() != at::kFloat)
    return convert(tape, (*this)(tape, convert(tape, x, at::kFloat)), x.scalar_type());
  auto [y, mean, inverse_deviation] =
      at::native_layer_norm(x, weight_->shape, weight_->like(x), bias_->like(x), epsilon_);
  tape.record([this, x, mean, inverse_deviation](const at::Tensor& grad) {
    const bool learns = weight_->grad.defined();
    auto [grad_x, grad_weight, grad_bias] =
        at::native_layer_norm_backward(grad, x, weight_->shape, mean, inverse_deviation,
                                       weight_->like(x), bias_->like(x), {true, learns, learns});
    if (learns) {
      weight_->grad.add_(grad_weight);
      bias_->grad.add_(grad_bias);
    }
    return grad_x;
  });
  return y;
}

}  // namespace modex
