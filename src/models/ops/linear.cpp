#include "models/ops/linear.h"

#include <ATen/ops/addmm.h>
#include <ATen/ops/mm.h>

#include <limits>

#include "core/error.h"

namespace modex {
namespace {

at::Tensor backward(const at::Tensor& grad, const at::Tensor& x,
                    const std::vector<LinearGroup>& groups) {
  at::Tensor grad_x = x.new_empty(x.sizes());
  int64_t row = 0;
  for (const auto& [linear, rows] : groups) {
    const at::Tensor part = grad.narrow(0, row, rows).narrow(1, 0, linear.outputs());
    at::Tensor out = grad_x.narrow(0, row, rows);
    at::mm_out(out, part, linear.weight->value);
    if (linear.weight->grad.defined()) {
      linear.weight->grad.addmm_(part.t(), x.narrow(0, row, rows));
      linear.bias->grad.add_(part.sum(0));
    }
    row += rows;
  }
  return grad_x;
}

}  // namespace

Linear::Linear(Unit& unit, const std::string& name, int64_t inputs, int64_t outputs)
    : weight(&unit.declare(name + ".weight", {outputs, inputs}, Parameter::Start::kNormal)),
      bias(&unit.declare(name + ".bias", {outputs}, Parameter::Start::kZeros)) {}

at::Tensor Linear::operator()(const Pass& pass, const at::Tensor& x) const {
  return grouped_linear(pass, x, {{*this, x.size(0)}}, outputs());
}

at::Tensor grouped_linear(const Pass& pass, const at::Tensor& x,
                          const std::vector<LinearGroup>& groups, int64_t width) {
  at::Tensor y = x.new_empty({x.size(0), width});
  int64_t row = 0;
  for (const auto& [linear, rows] : groups) {
    const at::Tensor block = y.narrow(0, row, rows);
    if (linear.outputs() < width) block.fill_(-std::numeric_limits<float>::infinity());
    at::Tensor out = block.narrow(1, 0, linear.outputs());
    at::addmm_out(out, linear.bias->value, x.narrow(0, row, rows), linear.weight->value.t());
    row += rows;
  }
  if (row != x.size(0)) throw Error("the groups cover {} of {} rows", row, x.size(0));
  pass.record([x, groups](const at::Tensor& grad) { return backward(grad, x, groups); });
  return y;
}

}  // namespace modex
