#include "nn/ragged_linear.h"

#include "kernels/launch.h"
#include "kernels/tensors.h"

namespace modex {
namespace {

std::vector<kernels::RaggedChunk> chunks_of(const std::vector<RaggedGroup>& groups,
                                            const kernels::Launcher& launch) {
  constexpr int64_t kMost = kernels::RaggedChunk::kMostRows;
  std::vector<kernels::RaggedChunk> chunks;
  int64_t row = 0;
  for (const auto& [map, rows] : groups) {
    for (const int64_t end = row + rows; row < end; row += chunks.back().rows) {
      kernels::RaggedChunk& chunk = chunks.emplace_back(row, std::min(kMost, end - row));
      if (map == nullptr) continue;
      chunk.outputs = map->outputs();
      chunk.weight = launch.data<float>(map->weight->value);
      chunk.bias = launch.data<float>(map->bias->value);
      chunk.weight_grad = launch.data<float>(map->weight->grad);
      chunk.bias_grad = launch.data<float>(map->bias->grad);
    }
  }
  return chunks;
}

}  // namespace

at::Tensor ragged_linear(const Tape& tape, const at::Tensor& x,
                         const std::vector<RaggedGroup>& groups, int64_t width, bool x_learns) {
  const kernels::Launcher launch(x.device());
  const DeviceTable chunks(chunks_of(groups, launch), x.device());
  const auto inputs = [=]<typename T>() {
    return kernels::Ragged<T>{chunks.data(), x.size(1), width, launch.data<T>(x)};
  };
  at::Tensor logits = x.new_empty({x.size(0), width}, at::kFloat);
  kernels::with_type(x, [&]<typename T>() {
    launch.warps(
        kernels::RaggedForward<T>{inputs.template operator()<T>(), launch.data<float>(logits)},
        chunks.size() * kernels::RaggedChunk::kMostRows);
  });
  tape.record_adding([=](const at::Tensor& grad, const at::Tensor& sum) {
    at::Tensor grad_x;
    if (x_learns) grad_x = sum.defined() ? sum : x.new_empty(x.sizes());
    kernels::with_type(x, [&]<typename T>() {
      const kernels::RaggedBackward<T> kernel{inputs.template operator()<T>(),
                                              launch.data<float>(grad), launch.data<T>(grad_x),
                                              sum.defined()};
      launch.warps(kernel, chunks.size() * kernel.items_per_chunk(), x.size(1));
    });
    return grad_x;
  });
  return logits;
}

}  // namespace modex
