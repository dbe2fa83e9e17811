#include "nn/linear.h"

#include <algorithm>
#include <limits>

#include "core/error.h"
#include "kernels/gemm.h"
#include "nn/geglu.h"

namespace modex {
namespace {

/// A product for each group.
class SeparateMaps final : public GroupedMaps {
 public:
  SeparateMaps(std::vector<LinearGroup> groups, int64_t inputs, int64_t width)
      : groups_(std::move(groups)), inputs_(inputs), width_(width) {}

  at::Tensor outputs(const at::Tensor& x, const at::Tensor& sum) const override {
    return forward(x, sum, false, {});
  }
  at::Tensor activations(const at::Tensor& x, const at::Tensor& slopes) const override {
    return forward(x, {}, true, slopes);
  }
  at::Tensor input_grads(const at::Tensor& grad, const at::Tensor& sum) const override {
    return backward(grad, sum, {});
  }
  at::Tensor activation_grads(const at::Tensor& grad, const at::Tensor& slopes) const override {
    return backward(grad, {}, slopes);
  }

  void add_weight_grads(const at::Tensor& grad, const at::Tensor& x) const override {
    run(grad, [&](const Linear& map, const auto& own) -> Gemm {
      if (!map.learns()) return {};
      return {map.weight->grad,
              own(grad).narrow(1, 0, map.outputs()).t(),
              own(x),
              {.accumulate = true, .row_sums = tensor_of(map.bias, &Parameter::grad)}};
    });
  }

  bool learns() const override {
    return std::ranges::any_of(groups_, &Linear::learns, &LinearGroup::linear);
  }
  int64_t inputs() const override { return inputs_; }
  int64_t width() const override { return width_; }

 private:
  /// `product` takes a map, and a function that gives that map's rows of a matrix.
  void run(const at::Tensor& rows, const auto& product) const {
    std::vector<Gemm> products;
    int64_t row = 0;
    for (const LinearGroup& group : groups_) {
      Gemm next = product(group.linear, [&](const at::Tensor& matrix) {
        return matrix.defined() ? matrix.narrow(0, row, group.rows) : matrix;
      });
      if (next.out.defined()) products.push_back(std::move(next));
      row += group.rows;
    }
    if (row != rows.size(0)) throw Error("the groups cover {} of {} rows", row, rows.size(0));
    run_gemms(products);
  }

  at::Tensor forward(const at::Tensor& x, const at::Tensor& sum, bool gelu,
                     const at::Tensor& slopes) const {
    at::Tensor y = sum.defined() ? sum : x.new_empty({x.size(0), width_});
    run(x, [&](const Linear& map, const auto& own) -> Gemm {
      if (map.outputs() < width_) own(y).fill_(-std::numeric_limits<float>::infinity());
      return {own(y).narrow(1, 0, map.outputs()),
              own(x),
              map.weight->right_side_for(x),
              {.bias = tensor_of(map.bias, &Parameter::value),
               .rounded_bias = map.bias != nullptr ? map.bias->like(x) : at::Tensor(),
               .accumulate = sum.defined(),
               .gelu = gelu,
               .slopes = own(slopes)}};
    });
    return y;
  }

  at::Tensor backward(const at::Tensor& grad, const at::Tensor& sum,
                      const at::Tensor& slopes) const {
    at::Tensor grad_x = sum.defined() ? sum : grad.new_empty({grad.size(0), inputs_});
    run(grad, [&](const Linear& map, const auto& own) -> Gemm {
      return {own(grad_x),
              own(grad).narrow(1, 0, map.outputs()),
              map.weight->like(grad),
              {.accumulate = sum.defined(), .factors = own(slopes)}};
    });
    return grad_x;
  }

  std::vector<LinearGroup> groups_;
  int64_t inputs_;
  int64_t width_;
};

/// The input of maps, if their backward pass will need it.
at::Tensor kept_for(const MapsPtr& maps, const at::Tensor& x) {
  return maps->learns() ? x : at::Tensor();
}

}  // namespace

Linear::Linear(Unit& unit, const std::string& name, int64_t inputs, int64_t outputs,
               Parameter::Start start, bool has_bias)
    : weight(&unit.declare(name + ".weight", {outputs, inputs}, start)),
      bias(has_bias ? &unit.declare(name + ".bias", {outputs}, Parameter::Start::kZeros)
                    : nullptr) {}

at::Tensor Linear::operator()(const Tape& tape, const at::Tensor& x, bool x_learns) const {
  return linear(tape, x, maps_of({{*this, x.size(0)}}, x.size(1), outputs()), x_learns);
}

MapsPtr maps_of(std::vector<LinearGroup> groups, int64_t inputs, int64_t width) {
  return std::make_shared<const SeparateMaps>(std::move(groups), inputs, width);
}

at::Tensor linear(const Tape& tape, const at::Tensor& x, const MapsPtr& maps, bool x_learns) {
  tape.record_adding(
      [maps, x_learns, input = kept_for(maps, x)](const at::Tensor& grad, const at::Tensor& sum) {
        const at::Tensor rows = grad.contiguous();
        if (input.defined()) maps->add_weight_grads(rows, input);
        return x_learns ? maps->input_grads(rows, sum) : at::Tensor();
      });
  return maps->outputs(x, {});
}

at::Tensor feed_forward(const Tape& tape, const at::Tensor& x, const MapsPtr& up,
                        const MapsPtr& down, const at::Tensor& sum) {
  const bool gated = up->width() == 2 * down->inputs();
  at::Tensor slopes;
  if (gated) {
    slopes = up->outputs(x, {});
  } else if (tape.records()) {
    slopes = x.new_empty({x.size(0), up->width()});
  }
  const at::Tensor inner = gated ? geglu(slopes) : up->activations(x, slopes);
  tape.record_adding(
      [up, down, gated, slopes, input = kept_for(up, x), kept = kept_for(down, inner)](
          const at::Tensor& grad, const at::Tensor& grad_sum) {
        if (kept.defined()) down->add_weight_grads(grad, kept);
        const at::Tensor grad_inner = gated ? geglu_grads(down->input_grads(grad, {}), slopes)
                                            : down->activation_grads(grad, slopes);
        if (input.defined()) up->add_weight_grads(grad_inner, input);
        return up->input_grads(grad_inner, grad_sum);
      });
  return down->outputs(inner, sum);
}

}  // namespace modex
