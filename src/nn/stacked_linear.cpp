#include "nn/stacked_linear.h"

#include <ATen/ops/arange.h>

#include <algorithm>
#include <numeric>

#include "kernels/cuda/gpu.h"
#include "kernels/gemm.h"
#include "kernels/tensors.h"

namespace modex {
namespace {

using Part = const Parameter* Linear::*;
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

/// The same tensor of every map, as one view with the maps along its first axis.
at::Tensor stack(const std::vector<Linear>& maps, Part part, Buffer buffer) {
  const at::Tensor& first = maps[0].*part->*buffer;
  std::vector<int64_t> shape = first.sizes().vec();
  std::vector<int64_t> strides = first.strides().vec();
  shape.insert(shape.begin(), std::ssize(maps));
  strides.insert(strides.begin(),
                 (maps[1].*part->*buffer).storage_offset() - first.storage_offset());
  return first.as_strided(shape, strides);
}

}  // namespace

RowStack::RowStack(const std::vector<int64_t>& rows_per_map, const at::TensorOptions& like) {
  std::vector<int32_t> totals(rows_per_map.size());
  std::partial_sum(rows_per_map.begin(), rows_per_map.end(), totals.begin());
  ends = to_tensor(totals, like.device());
  const at::Tensor counts = to_tensor(rows_per_map, like.device()).unsqueeze(1);
  const at::Tensor from_end = ends.unsqueeze(1).sub(at::arange(totals.back(), counts.options()));
  membership = from_end.gt(0).logical_and_(from_end.le(counts)).to(like.dtype());
  if (std::ranges::count(rows_per_map, 0) > 0) idle = counts.eq(0).unsqueeze(2);
}

bool can_stack(const at::Tensor& x, const std::vector<Linear>& maps) {
  constexpr int64_t kAligned = 8;  // Rows of 16 bytes.
  constexpr size_t kMostGroups = 1023;
  return x.scalar_type() == at::kBFloat16 && maps.size() > 1 && maps.size() <= kMostGroups &&
         x.size(1) % kAligned == 0 && maps[0].outputs() % kAligned == 0 &&
         has_grouped_product(x.device()) && evenly_spaced(maps, &Parameter::rounded) &&
         evenly_spaced(maps, &Parameter::grad);
}

at::Tensor stacked_linear(const Tape& tape, const at::Tensor& x, const std::vector<Linear>& maps,
                          const RowStack& rows) {
  const at::Tensor weights = stack(maps, &Linear::weight, &Parameter::rounded);
  tape.record([=](const at::Tensor& grad) {
    if (maps[0].weight->grad.defined()) {
      const at::Tensor grad_weights = grouped_gemm(grad.t(), x, rows.ends);
      // The product may leave an empty group's block unwritten.
      if (rows.idle.defined()) grad_weights.masked_fill_(rows.idle, 0);
      stack(maps, &Linear::weight, &Parameter::grad).add_(grad_weights);
      stack(maps, &Linear::bias, &Parameter::grad).add_(gemm(rows.membership, grad));
    }
    return grouped_gemm(grad, weights, rows.ends);
  });
  const at::Tensor biases = stack(maps, &Linear::bias, &Parameter::rounded).contiguous();
  at::Tensor y = grouped_gemm(x, weights.mT(), rows.ends);
  gemm_into(y, rows.membership.t(), biases, {.accumulate = true});
  return y;
}

}  // namespace modex
