#include "kernels/int8.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <numeric>

#include "kernels/cpu/int8_gemm.h"

namespace modex {

Int8Rows quantize_rows(const at::Tensor& matrix) {
  constexpr float kLargest = 127;
  const at::Tensor scales =
      matrix.abs().amax(1).div_(kLargest).clamp_min_(std::numeric_limits<float>::min());
  return {matrix.div(scales.unsqueeze(1)).round_().to(at::kChar), scales};
}

int64_t packed_int8_bytes(int64_t outputs, int64_t inputs) {
  return cpu::Int8Panel::count(outputs) * cpu::Int8Panel::bytes(inputs);
}

void pack_int8(const Int8Rows& weights, const at::Tensor& packed) {
  using Panel = cpu::Int8Panel;
  const int64_t inputs = weights.values.size(1);
  const auto* values = weights.values.const_data_ptr<int8_t>();
  const auto* scales = weights.scales.const_data_ptr<float>();
  auto* panels = packed.zero_().data_ptr<int8_t>();
  for (int64_t output = 0; output < weights.values.size(0); ++output) {
    const int8_t* row = values + (output * inputs);
    int8_t* column = panels + (output / Panel::kColumns * Panel::bytes(inputs)) +
                     (output % Panel::kColumns * Panel::kPerWord);
    const float total = scales[output] * static_cast<float>(std::reduce(row, row + inputs, 0));
    std::memcpy(column + Panel::kScales, scales + output, sizeof(float));
    std::memcpy(column + Panel::kTotals, &total, sizeof(float));
    int8_t* word = column + Panel::kWeights;
    int64_t input = 0;
    for (; input + Panel::kPerWord <= inputs; input += Panel::kPerWord, word += Panel::kLine)
      std::memcpy(word, row + input, Panel::kPerWord);
    std::copy(row + input, row + inputs, word);
  }
}

}  // namespace modex
