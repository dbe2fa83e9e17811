// The integer products, against libtorch's in double precision.

#include "kernels/int8.h"

#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/randint.h>
#include <ATen/ops/randn.h>
#include <gmock/gmock.h>

#include <cmath>

#include "core/error.h"
#include "kernels/gemm.h"
#include "support/each_isa.h"

namespace modex::int8_test {
namespace {

at::Tensor restored(const Int8Rows& rows) {
  return rows.values.to(at::kDouble).mul(rows.scales.unsqueeze(1));
}

at::Tensor product(const at::Tensor& x, const Int8Rows& weights, const GemmOptions& options = {}) {
  const int64_t outputs = weights.values.size(0);
  const at::Tensor packed = at::empty({packed_int8_bytes(outputs, x.size(1))}, at::kChar);
  pack_int8(weights, packed);
  const at::Tensor wider = at::ones({x.size(0), outputs + 3});
  const Gemm gemm{wider.narrow(1, 0, outputs), x, packed, options};
  run_gemms({&gemm, 1});
  EXPECT_TRUE(wider.slice(1, outputs).eq(1).all().item<bool>());
  return gemm.out;
}

void check_shape(int64_t rows, int64_t inputs, int64_t outputs) {
  SCOPED_TRACE(testing::Message() << rows << "x" << inputs << "x" << outputs);
  // Each row's range has 254 steps of a quarter, so 8 bits hold it exactly.
  const at::Tensor x = at::randint(-54, 201, {rows, inputs}, at::kFloat).div_(4);
  x.select(1, 0).fill_(-13.5);
  x.select(1, inputs - 1).fill_(50);
  const Int8Rows weights = quantize_map(at::randn({outputs, inputs}).div_(inputs));
  const at::Tensor bias = at::randn({outputs});
  const at::Tensor sums = x.to(at::kDouble).mm(restored(weights).t()).add(bias);
  const auto matches = [&](const GemmOptions& options, const at::Tensor& expected, double within) {
    return product(x, weights, options).to(at::kDouble).allclose(expected, 1e-5, within);
  };
  EXPECT_TRUE(matches({.bias = bias}, sums, 1e-5));
  EXPECT_TRUE(matches({.bias = bias, .accumulate = true}, sums.add(1), 1e-5));
  EXPECT_TRUE(matches({.bias = bias, .gelu = true}, at::gelu(sums), 2.2e-4));
}

TEST(Int8, ProductsOfWhatEightBitsHoldAreExactWithEachInstructionSet) {
  for_each_isa([] {
    for (int64_t rows = 1; rows <= 13; ++rows) check_shape(rows, 33, 70);
    check_shape(5, 2, 1);
    check_shape(401, 96, 40);
    check_shape(20, 1539, 130);
  });
}

TEST(Int8, TheLargestNumbersDoNotOverflow) {
  // The ones become the byte 255, as zero falls between two steps.
  const at::Tensor x = at::ones({3, 4096});
  x.select(1, 0).fill_(-0.4 / 253.6);
  const at::Tensor values = at::ones({2, 4096}, at::kChar).mul_(16);
  values[1].neg_();
  const Int8Rows weights{values, at::ones({2})};
  const at::Tensor expected = restored(weights).sum(1).mul(4095.0 / 4096 * 254 / 253.6);
  for_each_isa([&] { EXPECT_TRUE(product(x, weights).to(at::kDouble).allclose(expected)); });
}

TEST(Int8, AMapKeepsToTheLimitOnAGroupAndNoOtherIsPacked) {
  // Weights of one sign, many of which are rounded up by nearly half a step.
  const at::Tensor matrix = at::ones({200, 50}).mul_(15.5).add_(at::randn({200, 50}).mul_(0.01));
  matrix.slice(0, 100).neg_();
  const at::Tensor x = at::ones({1, 50});
  const Int8Rows weights = quantize_map(matrix);
  EXPECT_EQ(weights.values.abs().max().item<int>(), 16);
  EXPECT_TRUE(product(x, weights).to(at::kDouble).allclose(restored(weights).sum(1)));
  for (const int sign : {1, -1}) {
    const Int8Rows larger{at::ones({1, 50}, at::kChar).mul_(16 * sign), at::ones({1})};
    larger.values[0][47].add_(sign);
    EXPECT_THROW(product(x, larger), InputError);
  }
}

TEST(Int8, RoundingMovesEachNumberByAtMostHalfAStep) {
  const at::Tensor x = at::randn({40, 100}).mul_(at::randn({40, 1}).mul_(5).exp_());
  x[0].zero_();
  x[1].abs_();
  x[2].abs_().neg_();
  const Int8Rows rows = quantize_table(x);
  const at::Tensor steps = x.abs().amax(1, true).div(127);
  EXPECT_TRUE(restored(rows).sub(x).abs().le(steps.mul(0.501)).all().item<bool>());

  const at::Tensor range = x.amax(1, true).clamp_min(0).sub(x.amin(1, true).clamp_max(0));
  const Int8Rows identity = quantize_map(at::ones({100}).diag());
  for_each_isa([&] {
    EXPECT_TRUE(product(x, identity).sub(x).abs().le(range.mul(0.501 / 254)).all().item<bool>());
  });
}

TEST(Int8, ARowIsTheSameInAnyBatchAndOnAnyThreads) {
  const at::Tensor x = at::randn({500, 400});
  const Int8Rows weights = quantize_map(at::randn({900, 400}));
  const int before = at::get_num_threads();
  at::set_num_threads(1);
  const at::Tensor all = product(x, weights);
  at::set_num_threads(3);
  EXPECT_TRUE(product(x, weights).equal(all));
  EXPECT_TRUE(product(x.slice(0, 7, 29), weights).equal(all.slice(0, 7, 29)));
  at::set_num_threads(before);
}

}  // namespace
}  // namespace modex::int8_test
