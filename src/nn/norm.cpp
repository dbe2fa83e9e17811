#include "nn/norm.h"

#include <algorithm>

#include "kernels/launch.h"
#include "nn/dropout.h"

namespace modex {
namespace {

/// One use of some norms, with what its backward pass needs.
class NormPass {
 public:
  NormPass(const Tape& tape, const at::Tensor& like, std::vector<NormGroup> groups,
           DropoutMask mask, at::Tensor keys)
      : groups_(std::move(groups)), mask_(mask), keys_(std::move(keys)), launch_(like.device()) {
    if (!tape.records()) return;
    normalized_ = like.new_empty(like.sizes());
    inverse_deviations_ = like.new_empty({like.size(0)}, at::kFloat);
  }

  at::Tensor forward(const at::Tensor& x, const at::Tensor& residual) const {
    at::Tensor y = x.new_empty(x.sizes());
    for_each_group(x, [&]<typename T>(const LayerNorm& norm, kernels::Norm<T> rows, auto own) {
      launch_.warps(
          kernels::NormForward<T>{rows,
                                  launch_.data<float>(tensor_of(norm.bias, &Parameter::value)),
                                  static_cast<float>(norm.epsilon), own(x), own(residual), own(y)},
          rows.rows, rows.width);
    });
    return y;
  }

  /// Returns the gradient of the sum, and fills `grad_x` if it is defined.
  at::Tensor backward(const at::Tensor& grad, const at::Tensor& grad_x) const {
    at::Tensor grad_sum = grad.new_empty(grad.sizes());
    for_each_group(grad, [&]<typename T>(const LayerNorm& norm, kernels::Norm<T> rows, auto own) {
      const int64_t chunk_rows = grad.is_cpu() ? 64 : 8;
      const int64_t chunks = (rows.rows + chunk_rows - 1) / chunk_rows;
      // On a CPU each chunk has sums of its own, so that threads cannot vary their order.
      const bool apart = grad.is_cpu() && norm.weight->grad.defined();
      const at::Tensor sums =
          apart ? norm.weight->grad.new_zeros({2, chunks, rows.width}) : at::Tensor();
      launch_.warps(
          kernels::NormBackward<T>{
              rows, chunk_rows, own(grad), own(grad_sum), own(grad_x),
              launch_.data<float>(apart ? sums[0] : norm.weight->grad),
              launch_.data<float>(apart ? sums[1] : tensor_of(norm.bias, &Parameter::grad)),
              apart ? rows.width : 0},
          chunks, 2 * rows.width, /*per_task=*/grad.is_cpu() ? 1 : chunks);
      if (!apart) return;
      const at::Tensor totals = sums.sum(1);
      norm.weight->grad.add_(totals[0]);
      if (norm.bias != nullptr) norm.bias->grad.add_(totals[1]);
    });
    return grad_sum;
  }

 private:
  /// `visit` also gets a function that gives the group's first number in a matrix.
  void for_each_group(const at::Tensor& like, const auto& visit) const {
    kernels::with_type(like, [&]<typename T>() {
      int64_t row = 0;
      const auto from = [](auto* first, int64_t offset) {
        return first != nullptr ? first + offset : nullptr;
      };
      const auto own = [&](const at::Tensor& matrix) {
        return from(launch_.data<T>(matrix), row * like.size(1));
      };
      for (const auto& [norm, rows] : groups_) {
        visit(*norm,
              kernels::Norm<T>{mask_, from(launch_.data<int64_t>(keys_), row), rows, like.size(1),
                               launch_.data<float>(norm->weight->value), own(normalized_),
                               from(launch_.data<float>(inverse_deviations_), row)},
              own);
        row += rows;
      }
    });
  }

  std::vector<NormGroup> groups_;
  DropoutMask mask_;
  at::Tensor keys_;
  kernels::Launcher launch_;
  at::Tensor normalized_;
  at::Tensor inverse_deviations_;
};

}  // namespace

LayerNorm::LayerNorm(Unit& unit, const std::string& name, int64_t width, double norm_epsilon,
                     bool has_bias)
    : weight(&unit.declare(name + ".weight", {width}, Parameter::Start::kOnes)),
      bias(has_bias ? &unit.declare(name + ".bias", {width}, Parameter::Start::kZeros) : nullptr),
      epsilon(norm_epsilon) {}

at::Tensor LayerNorm::operator()(const Tape& tape, const at::Tensor& x) const {
  return layer_norm(tape, x, {{this, x.size(0)}});
}

at::Tensor layer_norm(const Tape& tape, const at::Tensor& x, std::vector<NormGroup> groups) {
  const NormPass pass(tape, x, std::move(groups), DropoutMask(0, ""), {});
  tape.record([pass](const at::Tensor& grad) { return pass.backward(grad.contiguous(), {}); });
  return pass.forward(x.contiguous(), {});
}

at::Tensor standardize(const Tape& tape, const at::Tensor& x, double epsilon) {
  const auto ones =
      std::make_shared<const Parameter>(Parameter{.value = x.new_ones({x.size(1)}, at::kFloat)});
  const auto norm = std::make_shared<const LayerNorm>(*ones, epsilon);
  // It holds them for the step that follows.
  tape.record([ones, norm](const at::Tensor& grad) { return grad; });
  return (*norm)(tape, x);
}

at::Tensor residual_norm(const Tape& tape, const at::Tensor& x, const Block& block,
                         const PackingPtr& packing, std::string_view place,
                         std::vector<NormGroup> groups) {
  const Tape inner = tape.fork();
  const at::Tensor output = block(inner, x);
  const NormPass pass(tape, x, std::move(groups), DropoutMask(tape.dropout(), place), packing->key);
  tape.record([inner, pass](const at::Tensor& grad) {
    const at::Tensor grad_output = grad.new_empty(grad.sizes());
    const at::Tensor grad_x = pass.backward(grad.contiguous(), grad_output);
    return inner.backward(grad_output, grad_x);
  });
  return pass.forward(output, x.contiguous());
}

at::Tensor pre_norm_residual(const Tape& tape, const at::Tensor& x, const Block& block,
                             const PackingPtr& packing, std::string_view place,
                             std::vector<NormGroup> groups, bool x_learns) {
  const Tape inner = tape.fork();
  const Tape of_norm = inner.if_needed(x_learns || any_learns(groups));
  const at::Tensor input = groups.empty() ? x : layer_norm(of_norm, x, std::move(groups));
  const at::Tensor output = dropout(inner, block(inner, input), packing, place);
  tape.record([inner, x_learns](const at::Tensor& grad) {
    const at::Tensor through_block = inner.backward(grad.contiguous());
    return x_learns ? through_block.add_(grad) : at::Tensor();
  });
  return output.add_(x);
}

bool any_learns(const std::vector<NormGroup>& groups) {
  return std::ranges::any_of(
      groups, [](const NormGroup& group) { return group.norm->weight->grad.defined(); });
}

}  // namespace modex
