// The CPU's products, against libtorch's in double precision.

#include "kernels/gemm.h"

#include <ATen/Parallel.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/gelu_backward.h>
#include <ATen/ops/linspace.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/tensor.h>
#include <gmock/gmock.h>

#include <cmath>

#include "support/each_isa.h"

namespace modex::gemm_test {
namespace {

using Run = std::function<void(const Gemm&)>;

void run_one(const Gemm& product) { run_gemms({&product, 1}); }

at::Tensor exact(const at::Tensor& x) { return x.to(at::kDouble); }

/// What is stored in fp32 must not have been rounded to bf16 on the way.
void expect_close(const at::Tensor& actual, const at::Tensor& expected, std::string_view what) {
  const double rounding = actual.scalar_type() == at::kFloat ? 1e-5 : 1.2e-2;
  const auto largest = expected.abs().max().item<double>();
  EXPECT_LE(exact(actual).sub(expected).abs().max().item<double>(), rounding * largest) << what;
}

void check_products(const Run& run, at::ScalarType type, int64_t rows, int64_t inputs,
                    int64_t outputs) {
  SCOPED_TRACE(testing::Message() << type << " " << rows << "x" << inputs << "x" << outputs);
  const auto random = [&](int64_t height, int64_t width) {
    return at::randn({height, width}).to(type);
  };
  const auto unset = [&](int64_t width) { return random(rows, width).fill_(NAN); };
  const at::Tensor x = random(rows, inputs);
  const at::Tensor weight = random(outputs, inputs).div_(std::sqrt(inputs));
  const at::Tensor bias = random(1, outputs)[0];
  const at::Tensor grad = random(rows, outputs);
  const at::Tensor sums = exact(x).mm(exact(weight).t()).add(bias);
  const GemmOptions biased{.bias = bias.to(at::kFloat), .rounded_bias = bias};

  const at::Tensor wider = unset(outputs + 3);
  run({wider.narrow(1, 0, outputs), x, weight.t(), biased});
  expect_close(wider.narrow(1, 0, outputs), sums, "outputs");
  EXPECT_TRUE(wider.slice(1, outputs).isnan().all().item<bool>());

  GemmOptions adding = biased;
  adding.accumulate = true;
  const at::Tensor total = grad.clone();
  run({total, x, weight.t(), adding});
  expect_close(total, sums.add(grad), "added outputs");

  GemmOptions activating = biased;
  activating.gelu = true;
  activating.slopes = unset(outputs);
  run({total, x, weight.t(), activating});
  expect_close(total, at::gelu(sums), "activations");
  expect_close(activating.slopes, at::gelu_backward(sums.new_ones({}), sums), "slopes");

  const at::Tensor grad_x = unset(inputs);
  run({grad_x, grad, weight, {.factors = x}});
  expect_close(grad_x, exact(grad).mm(exact(weight)).mul(x), "input gradients");

  const at::Tensor grad_weight = weight.to(at::kFloat).clone();
  const at::Tensor grad_bias = bias.to(at::kFloat).clone();
  run({grad_weight, grad.t(), x, {.accumulate = true, .row_sums = grad_bias}});
  expect_close(grad_weight, exact(grad).t().mm(exact(x)).add(weight), "weight gradients");
  expect_close(grad_bias, exact(grad).sum(0).add(bias), "bias gradients");
}

void check_all_shapes(const Run& run) {
  for (const at::ScalarType type : {at::kFloat, at::kBFloat16}) {
    for (int64_t rows = 1; rows <= 7; ++rows) check_products(run, type, rows, 33, 70);
    check_products(run, type, 5, 1, 9);
    check_products(run, type, 5, 9, 1);
    // Each is cut into blocks along another axis.
    check_products(run, type, 801, 96, 40);
    check_products(run, type, 20, 801, 130);
    check_products(run, type, 20, 130, 802);
  }
}

TEST(Gemm, EveryProductIsRightWithEachInstructionSet) {
  for_each_isa([] { check_all_shapes(run_one); });
}

// It is what a processor with a matrix unit runs, and shares its arguments with a GPU's.
TEST(Gemm, TheLibrarysAreToo) { check_all_shapes(library_gemm); }

TEST(Gemm, ARowIsTheSameInAnyBatchAndOnAnyThreads) {
  if (cpu::isa() == cpu::Isa::kBaseline) GTEST_SKIP() << "without AVX2 the library multiplies";
  const at::Tensor x = at::randn({500, 400});
  const at::Tensor weight = at::randn({200, 400});
  const auto product = [&](const at::Tensor& rows, int threads) {
    const int before = at::get_num_threads();
    at::set_num_threads(threads);
    at::Tensor out = rows.new_empty({rows.size(0), 200});
    run_one({out, rows, weight.t()});
    at::set_num_threads(before);
    return out;
  };
  const at::Tensor all = product(x, 1);
  EXPECT_TRUE(product(x, 3).equal(all));
  EXPECT_TRUE(product(x.slice(0, 7, 29), 3).equal(all.slice(0, 7, 29)));
}

TEST(Gemm, GeluIsExactEverywhere) {
  const at::Tensor x =
      at::cat({at::linspace(-14, 14, 20001), at::tensor({0.0F, 1e-30F, 1e30F, -1e30F, NAN})})
          .unsqueeze(1);
  for_each_isa([&] {
    const at::Tensor values = x.new_empty(x.sizes());
    const at::Tensor slopes = x.new_empty(x.sizes());
    run_one({values, x, at::eye(1), {.gelu = true, .slopes = slopes}});
    EXPECT_TRUE(exact(values).allclose(at::gelu(exact(x)), 1e-6, 1e-6, /*equal_nan=*/true));
    EXPECT_TRUE(exact(slopes).slice(0, 0, -1).allclose(
        at::gelu_backward(exact(x).new_ones({}), exact(x).slice(0, 0, -1)), 0, 1e-6));
  });
}

}  // namespace
}  // namespace modex::gemm_test
