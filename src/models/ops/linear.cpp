#include "models/ops/linear.h"

#include <ATen/ops/addmm.h>
#include <ATen/ops/mm.h>

#include <limits>

#include "core/error.h"
#include "models/ops/thin_product.h"

namespace modex {
namespace {

void write_outputs(const Linear& linear, const at::Tensor& x, at::Tensor out) {
  const at::Tensor& weight = linear.weight->like(x);
  if (is_thin_product(out, x, weight)) return thin_forward(out, x, weight, linear.bias->value);
  at::addmm_out(out, linear.bias->like(x), x, weight.t());
}

void write_input_grads(const Linear& linear, const at::Tensor& grad, at::Tensor out) {
  const at::Tensor& weight = linear.weight->like(grad);
  if (is_thin_product(out, grad, weight)) return thin_backward(out, grad, weight);
  at::mm_out(out, grad, weight);
}

void add_weight_grads(const Linear& linear, const at::Tensor& grad, const at::Tensor& x) {
  if (x.scalar_type() == at::kFloat) {
    linear.weight->grad.addmm_(grad.t(), x);
  } else {
    linear.weight->grad.add_(grad.t().mm(x));
  }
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

at::Tensor Linear::operator()(const Pass& pass, const at::Tensor& x, bool x_learns) const {
  return grouped_linear(pass, x, {{*this, x.size(0)}}, outputs(), x_learns);
}

at::Tensor grouped_linear(const Pass& pass, const at::Tensor& x,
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
  pass.record([=](const at::Tensor& grad) { return backward(grad, x, groups, x_learns); });
  return y;
}

}  // namespace modex
