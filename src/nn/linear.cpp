#include "nn/linear.h"

#include <limits>

#include "core/error.h"
#include "kernels/gemm.h"

namespace modex {
namespace {

void write_outputs(const Linear& linear, const at::Tensor& x, at::Tensor out) {
  gemm_into(std::move(out), x, linear.weight->like(x).t(),
            {.bias = linear.bias->like(x), .b_is_weight = true});
}

void write_input_grads(const Linear& linear, const at::Tensor& grad, at::Tensor out) {
  gemm_into(std::move(out), grad, linear.weight->like(grad), {.b_is_weight = true});
}

void add_weight_grads(const Linear& linear, const at::Tensor& grad, const at::Tensor& x) {
  gemm_into(linear.weight->grad, grad.t(), x, {.accumulate = true});
  linear.bias->grad.add_(grad.sum(0, false, at::kFloat));
}

at::Tensor backward(const at::Tensor& grad, const at::Tensor& x,
                    const std::vector<LinearGroup>& groups, bool x_learns) {
  at::Tensor grad_x = x_learns ? x.new_empty(x.sizes()) : at::Tensor();
  int64_t row = 0;
  for (const auto& [linear, rows] : groups) {
    const at::Tensor part = grad.narrow(0, row, rows).narrow(1, 0, linear.outputs());
    if (x_learns) write_input_grads(linear, part, grad_x.narrow(0, row, rows));
    if (linear.weight->grad.defined()) add_weight_grads(linear, part, x.narrow(0, row, rows));
    row += rows;
  }
  return grad_x;
}

}  // namespace

Linear::Linear(Unit& unit, const std::string& name, int64_t inputs, int64_t outputs,
               Parameter::Start start)
    : weight(&unit.declare(name + ".weight", {outputs, inputs}, start)),
      bias(&unit.declare(name + ".bias", {outputs}, Parameter::Start::kZeros)) {}

at::Tensor Linear::operator()(const Tape& tape, const at::Tensor& x, bool x_learns) const {
  return grouped_linear(tape, x, {{*this, x.size(0)}}, outputs(), x_learns);
}

at::Tensor grouped_linear(const Tape& tape, const at::Tensor& x,
                          const std::vector<LinearGroup>& groups, int64_t width, bool x_learns) {
  at::Tensor y = x.new_empty({x.size(0), width});
  int64_t row = 0;
  for (const auto& [linear, rows] : groups) {
    const at::Tensor block = y.narrow(0, row, rows);
    if (linear.outputs() < width) block.fill_(-std::numeric_limits<float>::infinity());
    write_outputs(linear, x.narrow(0, row, rows), block.narrow(1, 0, linear.outputs()));
    row += rows;
  }
  if (row != x.size(0)) throw Error("the groups cover {} of {} rows", row, x.size(0));
  tape.record([=](const at::Tensor& grad) { return backward(grad, x, groups, x_learns); });
  return y;
}

}  // namespace modex
