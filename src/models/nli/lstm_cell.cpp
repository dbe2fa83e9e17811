#include "models/nli/lstm_cell.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/sigmoid_backward.h>
#include <ATen/ops/tanh_backward.h>

#include <algorithm>
#include <cmath>

#include "kernels/cpu/exponential.h"
#include "kernels/simd.h"

namespace modex {
namespace {

inline float fast_tanh(float x) {
  // Past this it is 1. Bits order as their numbers do, and compare without traps.
  constexpr auto kFarthest = std::bit_cast<int32_t>(20.0F);
  const auto distance =
      std::bit_cast<float>(std::min(std::bit_cast<int32_t>(std::abs(x)), kFarthest));
  const float decay = power_of_two(-2 * std::numbers::log2e_v<float> * distance);
  return std::copysign((1 - decay) / (1 + decay), x);
}

inline float fast_sigmoid(float x) { return 0.5F + (0.5F * fast_tanh(0.5F * x)); }

/// A step's first rows, on a CPU.
struct Rows {
  int64_t count;
  int64_t width;
  float* gates;
  const float* old_cells;
  float* cells;
};

Rows rows_of(const LstmBuffers& buffers, LstmStep step) {
  const int64_t width = buffers.cells.size(1);
  auto* cells = buffers.cells.data_ptr<float>();
  return {step.rows, width, buffers.gates.data_ptr<float>() + (step.first * 4 * width),
          cells + (step.before * width), cells + (step.first * width)};
}

MODEX_VECTORIZED void advance_on_host(Rows rows, float* hidden) {
  const int64_t width = rows.width;
  for (int64_t first = 0; first < rows.count * width; first += width) {
    float* gates = rows.gates + (4 * first);
#pragma omp simd
    for (int64_t i = 0; i < width; ++i) {
      const float input = gates[i] = fast_sigmoid(gates[i]);
      const float forget = gates[width + i] = fast_sigmoid(gates[width + i]);
      const float offer = gates[(2 * width) + i] = fast_tanh(gates[(2 * width) + i]);
      const float output = gates[(3 * width) + i] = fast_sigmoid(gates[(3 * width) + i]);
      const float cell = (forget * rows.old_cells[first + i]) + (input * offer);
      rows.cells[first + i] = cell;
      hidden[first + i] = output * fast_tanh(cell);
    }
  }
}

MODEX_VECTORIZED void retreat_on_host(Rows rows, const float* hidden_grads, float* cell_grads) {
  const int64_t width = rows.width;
  for (int64_t first = 0; first < rows.count * width; first += width) {
    float* gates = rows.gates + (4 * first);
#pragma omp simd
    for (int64_t i = 0; i < width; ++i) {
      const float input = gates[i];
      const float forget = gates[width + i];
      const float offer = gates[(2 * width) + i];
      const float output = gates[(3 * width) + i];
      const float squashed = fast_tanh(rows.cells[first + i]);
      const float of_hidden = hidden_grads[first + i];
      const float of_cell =
          cell_grads[first + i] + (of_hidden * output * (1 - (squashed * squashed)));
      gates[i] = of_cell * offer * input * (1 - input);
      gates[width + i] = of_cell * rows.old_cells[first + i] * forget * (1 - forget);
      gates[(2 * width) + i] = of_cell * input * (1 - (offer * offer));
      gates[(3 * width) + i] = of_hidden * squashed * output * (1 - output);
      cell_grads[first + i] = of_cell * forget;
    }
  }
}

enum LstmGate : uint8_t { kInput, kForget, kOffer, kOutput };

}  // namespace

void LstmBuffers::advance(LstmStep step) const {
  if (gates.is_cpu())
    return advance_on_host(rows_of(*this, step),
                           hidden.data_ptr<float>() + (step.first * hidden.size(1)));
  const auto now = [&](const at::Tensor& buffer) {
    return buffer.narrow(0, step.first, step.rows);
  };
  const at::Tensor offer = now(gates).chunk(4, 1)[kOffer].tanh();
  const std::vector<at::Tensor> gate = now(gates).sigmoid_().chunk(4, 1);
  gate[kOffer].copy_(offer);
  now(cells).copy_(
      gate[kForget].mul(cells.narrow(0, step.before, step.rows)).addcmul_(gate[kInput], offer));
  now(hidden).copy_(now(cells).tanh().mul_(gate[kOutput]));
}

void LstmBuffers::retreat(LstmStep step, const at::Tensor& hidden_grads,
                          const at::Tensor& cell_grads) const {
  if (gates.is_cpu()) {
    return retreat_on_host(rows_of(*this, step),
                           hidden_grads.const_data_ptr<float>() + (step.first * hidden.size(1)),
                           cell_grads.data_ptr<float>());
  }
  const auto now = [&](const at::Tensor& buffer) {
    return buffer.narrow(0, step.first, step.rows);
  };
  const std::vector<at::Tensor> gate = now(gates).chunk(4, 1);
  const at::Tensor squashed = now(cells).tanh();
  const at::Tensor of_cell =
      cell_grads.narrow(0, 0, step.rows)
          .add_(at::tanh_backward(now(hidden_grads).mul(gate[kOutput]), squashed));
  const at::Tensor of_gates = at::cat(
      {at::sigmoid_backward(of_cell.mul(gate[kOffer]), gate[kInput]),
       at::sigmoid_backward(of_cell.mul(cells.narrow(0, step.before, step.rows)), gate[kForget]),
       at::tanh_backward(of_cell.mul(gate[kInput]), gate[kOffer]),
       at::sigmoid_backward(now(hidden_grads).mul(squashed), gate[kOutput])},
      1);
  of_cell.mul_(gate[kForget]);
  now(gates).copy_(of_gates);
}

}  // namespace modex
