#include "nn/stacked_linear.h"

#include "kernels/gemm.h"
#include "kernels/launch.h"

namespace modex {
namespace {

using Buffer = at::Tensor Parameter::*;

// Elsewhere libtorch loops over the groups, after waiting for the device to send it their sizes.
bool has_grouped_product(at::Device device) {
  if (!device.is_cuda()) return !device.is_cpu();
  const int generation = kernels::gpu_generation(device.index());
  return generation == 9 || generation == 10;
}

bool evenly_spaced(const std::vector<Linear>& maps, Buffer buffer) {
  const auto tensor = [&](size_t map) -> const at::Tensor& { return maps[map].weight->*buffer; };
  for (size_t map = 1; map < maps.size(); ++map) {
    if (tensor(map).defined() != tensor(0).defined()) return false;
    if (!tensor(0).defined()) continue;
    if (!tensor(map).is_alias_of(tensor(0)) || tensor(map).sizes() != tensor(0).sizes() ||
        tensor(map).storage_offset() - tensor(map - 1).storage_offset() !=
            tensor(1).storage_offset() - tensor(0).storage_offset()) {
      return false;
    }
  }
  return true;
}

class StackedMaps final : public GroupedMaps {
 public:
  using Number = at::BFloat16;

  StackedMaps(std::vector<Linear> maps, at::Tensor ends)
      : maps_(std::move(maps)), ends_(std::move(ends)), launch_(ends_.device()) {
    const at::Tensor& first = maps_[0].weight->rounded;
    weights_ = first.as_strided({std::ssize(maps_), first.size(0), first.size(1)},
                                {groups(&Parameter::rounded).stride, first.size(1), 1});
  }

  at::Tensor outputs(const at::Tensor& x, const at::Tensor& sum) const override {
    return forward(x, sum, false, {});
  }
  at::Tensor activations(const at::Tensor& x, const at::Tensor& slopes) const override {
    return forward(x, {}, true, slopes);
  }
  at::Tensor input_grads(const at::Tensor& grad, const at::Tensor& sum) const override {
    const at::Tensor grad_x = grouped_gemm(grad, weights_, ends_);
    return sum.defined() ? sum.add_(grad_x) : grad_x;
  }
  at::Tensor activation_grads(const at::Tensor& grad, const at::Tensor& slopes) const override {
    return grouped_gemm(grad, weights_, ends_).mul_(slopes);
  }

  void add_weight_grads(const at::Tensor& grad, const at::Tensor& x) const override {
    const at::Tensor blocks = grouped_gemm(grad.t(), x, ends_);
    const kernels::RowGroups rows = groups(&Parameter::grad);
    const kernels::AddBlocks<Number> weights{rows, weights_[0].numel(),
                                             launch_.data<Number>(blocks),
                                             launch_.data<float>(maps_[0].weight->grad)};
    const kernels::ColumnSums<Number> biases{
        rows, grad.size(0), width(), launch_.data<Number>(grad), first_bias(&Parameter::grad)};
    launch_(kernels::GroupedWeightGrads<Number>{weights, blocks.numel(), biases},
            blocks.numel() + (biases.sums != nullptr ? biases.items() : 0));
  }

  bool learns() const override { return maps_[0].learns(); }
  int64_t inputs() const override { return maps_[0].inputs(); }
  int64_t width() const override { return maps_[0].outputs(); }

 private:
  float* first_bias(Buffer buffer) const {
    return launch_.data<float>(tensor_of(maps_[0].bias, buffer));
  }

  kernels::RowGroups groups(Buffer buffer) const {
    return {
        launch_.data<int32_t>(ends_), std::ssize(maps_),
        (maps_[1].weight->*buffer).storage_offset() - (maps_[0].weight->*buffer).storage_offset()};
  }

  at::Tensor forward(const at::Tensor& x, const at::Tensor& sum, bool gelu,
                     const at::Tensor& slopes) const {
    const at::Tensor product = grouped_gemm(x, weights_.mT(), ends_);
    at::Tensor y = sum.defined() ? sum : product;
    if (maps_[0].bias == nullptr && !sum.defined() && !gelu) return y;
    launch_.warps(
        kernels::Epilogue<Number>{groups(&Parameter::value), width(), launch_.data<Number>(product),
                                  first_bias(&Parameter::value), sum.defined(), gelu,
                                  launch_.data<Number>(y), launch_.data<Number>(slopes)},
        x.size(0));
    return y;
  }

  std::vector<Linear> maps_;
  at::Tensor ends_;
  kernels::Launcher launch_;
  at::Tensor weights_;  // [maps, outputs, inputs]
};

}  // namespace

bool can_stack(const at::Tensor& x, const std::vector<Linear>& maps) {
  constexpr int64_t kAligned = 8;  // Rows of 16 bytes.
  constexpr size_t kMostGroups = 1023;
  return x.scalar_type() == at::kBFloat16 && x.size(0) > 0 && maps.size() > 1 &&
         maps.size() <= kMostGroups && maps[0].inputs() % kAligned == 0 &&
         maps[0].outputs() % kAligned == 0 && has_grouped_product(x.device()) &&
         evenly_spaced(maps, &Parameter::value) && evenly_spaced(maps, &Parameter::rounded) &&
         evenly_spaced(maps, &Parameter::grad);
}

MapsPtr stacked_maps(std::vector<Linear> maps, at::Tensor ends) {
  return std::make_shared<const StackedMaps>(std::move(maps), std::move(ends));
}

}  // namespace modex
