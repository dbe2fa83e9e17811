#include "kernels/int8.h"

#include <ATen/ops/constant_pad_nd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

#include "core/error.h"
#include "kernels/cpu/int8_gemm.h"

namespace modex {
namespace {

using cpu::Int8Panel;

Int8Rows quantize_rows(const at::Tensor& matrix, const at::Tensor& steps) {
  const at::Tensor scales = steps.clamp_min(std::numeric_limits<float>::min());
  return {matrix.div(scales.unsqueeze(1)).round_().to(at::kChar), scales};
}

/// The largest total of a group's positive weights, or of its negative ones.
int largest_group(std::span<const int8_t> row) {
  constexpr size_t kPerRun = Int8Panel::kRun * Int8Panel::kPerWord;
  int largest = 0;
  for (; !row.empty(); row = row.subspan(kPerRun)) {
    std::array<int, 2> sums{};
    std::array<int, 2> sizes{};
#pragma GCC unroll 16
    for (size_t i = 0; i < kPerRun; ++i) {
      sums[i / 2 % 2] += row[i];
      sizes[i / 2 % 2] += std::abs(row[i]);
    }
    largest = std::max({largest, sizes[0] + std::abs(sums[0]), sizes[1] + std::abs(sums[1])});
  }
  return largest / 2;
}

}  // namespace

Int8Rows quantize_table(const at::Tensor& matrix) {
  return quantize_rows(matrix, matrix.abs().amax(1).div_(127));
}

Int8Rows quantize_map(const at::Tensor& matrix) {
  const int64_t padding = (Int8Panel::words(matrix.size(1)) * Int8Panel::kPerWord) - matrix.size(1);
  const at::Tensor groups = at::constant_pad_nd(matrix, {0, padding})
                                .reshape({matrix.size(0), -1, Int8Panel::kRun, 2, 2});
  const auto largest = [](const at::Tensor& x) { return x.clamp_min(0).sum({2, 4}).amax({1, 2}); };
  // Rounding can add half a step to each of a group's weights.
  constexpr int64_t kSteps = Int8Panel::kMostInGroup - Int8Panel::kRun;
  return quantize_rows(matrix, largest(groups).maximum(largest(groups.neg())).div_(kSteps));
}

int64_t packed_int8_bytes(int64_t outputs, int64_t inputs) {
  return Int8Panel::count(outputs) * Int8Panel::bytes(inputs);
}

void pack_int8(const Int8Rows& weights, const at::Tensor& packed) {
  const int64_t inputs = weights.values.size(1);
  const auto* values = weights.values.const_data_ptr<int8_t>();
  const auto* scales = weights.scales.const_data_ptr<float>();
  auto* panels = packed.zero_().data_ptr<int8_t>();
  std::vector<int8_t> row(Int8Panel::words(inputs) * Int8Panel::kPerWord);
  for (int64_t output = 0; output < weights.values.size(0); ++output) {
    std::copy_n(values + (output * inputs), inputs, row.begin());
    if (largest_group(row) > Int8Panel::kMostInGroup)
      throw InputError("the 8-bit weights are too large; export the model again with --int8");
    int8_t* column = panels + (output / Int8Panel::kColumns * Int8Panel::bytes(inputs)) +
                     (output % Int8Panel::kColumns * Int8Panel::kPerWord);
    const float total = scales[output] * static_cast<float>(std::reduce(row.begin(), row.end(), 0));
    std::memcpy(column + Int8Panel::kScales, scales + output, sizeof(float));
    std::memcpy(column + Int8Panel::kTotals, &total, sizeof(float));
    for (int64_t word = 0; word < Int8Panel::words(inputs); ++word) {
      std::memcpy(column + Int8Panel::kWeights + (word * Int8Panel::kLine),
                  &row[word * Int8Panel::kPerWord], Int8Panel::kPerWord);
    }
  }
}

}  // namespace modex
