#include "models/nli/layers.h"

#include <ATen/ops/threshold_backward.h>

#include "core/random.h"
#include "kernels/tensors.h"
#include "nn/dropout.h"

namespace modex {

const Parameter* UnitBuilder::tensor(const std::string& name, std::vector<int64_t> shape,
                                     double bound) const {
  const Parameter* parameter = &unit->declare(name, std::move(shape), Parameter::Start::kZeros);
  bounds->emplace(parameter, bound);
  return parameter;
}

Linear UnitBuilder::linear(const std::string& name, int64_t inputs, int64_t outputs,
                           double gain) const {
  const Linear declared(*unit, name, inputs, outputs);
  bounds->emplace(declared.weight, gain / std::sqrt(static_cast<double>(inputs)));
  return declared;
}

void draw_first_weights(const Bounds& bounds, uint64_t seed) {
  for (const auto& [parameter, bound] : bounds) {
    Random random = Random(seed).fork(parameter->name);
    const at::Tensor first = at::empty(parameter->shape, at::kFloat);
    for (float& weight : floats_of(first))
      weight = static_cast<float>(bound * ((2 * random.uniform()) - 1));
    parameter->value.copy_(first);
  }
}

at::Tensor relu(const Tape& tape, const at::Tensor& x) {
  tape.record([x](const at::Tensor& grad) { return at::threshold_backward(grad, x, 0); });
  return x.relu_();
}

void relu_backward(at::Tensor grad, const at::Tensor& y) {
  at::threshold_backward_out(grad, grad, y, 0);
}

Perceptron::Perceptron(const UnitBuilder& builder, const std::string& name, int64_t inputs,
                       int64_t hidden_width, int64_t outputs, double output_gain)
    : output(builder.linear(name + ".output", hidden_width > 0 ? hidden_width : inputs, outputs,
                            output_gain)) {
  if (hidden_width > 0) hidden = builder.linear(name + ".hidden", inputs, hidden_width, 1);
}

at::Tensor Perceptron::operator()(const Tape& tape, const at::Tensor& x, bool x_learns,
                                  const at::Tensor& keys) const {
  if (!hidden) return output(tape, x, x_learns);
  const at::Tensor inner = relu(tape, (*hidden)(tape, x, x_learns));
  return output(tape, keys.defined() ? dropout(tape, inner, keys, "hidden") : inner);
}

}  // namespace modex
