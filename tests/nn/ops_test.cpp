#include <ATen/Parallel.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/gelu_backward.h>
#include <ATen/ops/linspace.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/tensor.h>
#include <gmock/gmock.h>

#include <cmath>

#include "kernels/cpu/skinny_gemm.h"
#include "nn/dropout.h"
#include "nn/gelu.h"
#include "support/small_model.h"

namespace modex::ops_test {
namespace {

PackingPtr packing_of(const std::vector<int64_t>& lengths) {
  const std::vector<uint64_t> seeds(lengths.begin(), lengths.end());
  return pack(lengths, seeds, at::kCPU);
}

TEST(SkinnyGemm, EqualLibtorchsForEveryTileShapeAndThreadCount) {
  const int threads_before = at::get_num_threads();
  for (const int threads : {1, 3}) {
    at::set_num_threads(threads);
    for (const auto& [outputs, inputs] : {std::pair(32, 16), {160, 400}, {416, 144}}) {
      const at::Tensor weight = at::randn({outputs, inputs});
      const at::Tensor bias = at::randn({outputs});
      for (int rows = 1; rows <= 13; ++rows) {
        const at::Tensor x = at::randn({rows, inputs});
        const at::Tensor y = x.new_full({rows, outputs}, NAN);
        const at::Tensor grad_x = x.new_full({rows, inputs}, NAN);
        skinny_forward(y, x, weight, bias);
        EXPECT_TRUE(y.allclose(x.mm(weight.t()).add(bias), 1e-4, 1e-3));
        skinny_backward(grad_x, y, weight);
        EXPECT_TRUE(grad_x.allclose(y.mm(weight), 1e-4, 1e-2));
      }
    }
  }
  at::set_num_threads(threads_before);
}

TEST(Gelu, EqualsLibtorchsInDoublePrecision) {
  const at::Tensor x =
      at::cat({at::linspace(-14, 14, 20001), at::tensor({0.0F, 1e-30F, 1e30F, -1e30F})});
  const at::Tensor ones = at::ones(x.sizes());
  const at::Tensor exact = x.to(at::kDouble);
  const Tape tape = Tape::training(0);
  const at::Tensor values = gelu(tape, x);
  EXPECT_TRUE(values.allclose(at::gelu(exact).to(at::kFloat), 1e-6, 1e-6));
  const at::Tensor slopes = at::gelu_backward(ones.to(at::kDouble), exact).to(at::kFloat);
  EXPECT_TRUE(tape.backward(ones).allclose(slopes, 0, 1e-6));
  EXPECT_TRUE(gelu(tape, ones.mul(NAN)).isnan().all().item<bool>());
}

TEST(Dropout, DropsItsShareIndependently) {
  const PackingPtr packing = packing_of({300, 200});
  const at::Tensor ones = at::ones({500, 200});
  const Tape tape = Tape::training(0.25);
  const at::Tensor kept = dropout(tape, ones, packing, "here");
  EXPECT_TRUE(tape.backward(ones).equal(kept));

  EXPECT_NEAR(kept.eq(0).to(at::kFloat).mean().item<float>(), 0.25, 0.01);
  // A product of independent masks has a mean of 1, like each mask alone.
  for (const at::Tensor& other :
       {ones, kept.roll(1, 0), kept.roll(1, 1), dropout(tape, ones, packing, "there")}) {
    EXPECT_NEAR(kept.mul(other).mean().item<float>(), 1, 0.015);
  }
  EXPECT_TRUE(dropout(Tape::inference(), ones, packing, "here").equal(ones));
}

// PyTorch cannot draw the same masks, so with dropout the gradient is checked by its definition.
TEST(Backward, WithDropoutPredictsTheChangeInLoss) {
  const auto alone = make_local_communicator();
  const std::vector<Example> batch = random_examples(1, 12);
  const NamedTensors grads = SmallTrainer(*alone, {.dropout = 0.3}).gradients(batch);
  double squares = 0;
  for (const auto& [name, grad] : grads) squares += grad.square().sum().item<double>();
  const auto loss_after = [&](double distance) {
    SmallTrainer trainer(*alone, {.dropout = 0.3});
    for (const auto& [name, weight] : weights_of(trainer.model()))
      weight.add_(grads.at(name), distance);
    return trainer.step(batch).loss;
  };
  constexpr double kDistance = 1e-4;
  EXPECT_NEAR((loss_after(kDistance) - loss_after(-kDistance)) / (2 * kDistance), squares,
              2e-3 * squares);
}

}  // namespace
}  // namespace modex::ops_test
