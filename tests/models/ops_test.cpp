#include <ATen/ops/ones.h>
#include <ATen/ops/randn.h>
#include <gmock/gmock.h>

#include "models/ops/attention.h"
#include "support/small_model.h"

namespace modex {
namespace {

PackingPtr packing_of(const std::vector<int64_t>& lengths) {
  const std::vector<uint64_t> seeds(lengths.begin(), lengths.end());
  return pack(lengths, seeds, at::kCPU);
}

// The portable versions are what other devices run.
TEST(Attention, ThePortableVersionEqualsTheCpuKernel) {
  for (const double rate : {0.0, 0.3}) {
    for (const PackingPtr& packing : {packing_of({5, 1, 19, 2}), packing_of({})}) {
      const at::Tensor qkv = at::randn({packing->tokens(), 3 * 20L});
      const at::Tensor grad = at::randn({packing->tokens(), 20});
      const DropoutMask mask(rate, "test");
      const Pass packed = Pass::training(rate);
      const Pass padded = Pass::training(rate);
      EXPECT_TRUE(packed_attention(packed, qkv, packing, 2, mask)
                      .allclose(padded_attention(padded, qkv, packing, 2, mask), 1e-4, 1e-5));
      EXPECT_TRUE(packed.backward(grad).allclose(padded.backward(grad), 1e-4, 1e-5));
    }
  }
}

TEST(Dropout, DropsItsShareIndependentlyAndThePortableVersionAgrees) {
  const PackingPtr packing = packing_of({300, 200});
  const at::Tensor ones = at::ones({500, 200});
  const Pass pass = Pass::training(0.25);
  const at::Tensor kept = dropout(pass, ones, packing, "here");
  EXPECT_TRUE(pass.backward(ones).equal(kept));
  EXPECT_TRUE(kept.equal(DropoutMask(0.25, "here").factors(packing->key, 200)));
  EXPECT_NEAR(kept.eq(0).to(at::kFloat).mean().item<float>(), 0.25, 0.01);
  // A product of independent masks has a mean of 1, like each mask alone.
  for (const at::Tensor& other :
       {ones, kept.roll(1, 0), kept.roll(1, 1), dropout(pass, ones, packing, "there")}) {
    EXPECT_NEAR(kept.mul(other).mean().item<float>(), 1, 0.015);
  }
  EXPECT_TRUE(dropout(Pass::inference(), ones, packing, "here").equal(ones));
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
}  // namespace modex
