#include <ATen/ops/ones.h>
#include <gmock/gmock.h>

#include "nn/dropout.h"
#include "support/small_model.h"

namespace modex::ops_test {
namespace {

PackingPtr packing_of(const std::vector<int64_t>& lengths) {
  const std::vector<uint64_t> seeds(lengths.begin(), lengths.end());
  return pack(lengths, seeds, at::kCPU);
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
void expect_gradient_to_predict_loss(const NluSpec& spec) {
  const SmallTrainer::Options options{.spec = spec, .dropout = 0.3};
  const auto alone = make_local_communicator();
  const std::vector<Example> batch = random_examples(1, 12);
  const NamedTensors grads = SmallTrainer(*alone, options).gradients(batch);
  double squares = 0;
  for (const auto& [name, grad] : grads) squares += grad.square().sum().item<double>();
  const auto loss_after = [&](double distance) {
    SmallTrainer trainer(*alone, options);
    for (const auto& [name, weight] : weights_of(trainer.model()))
      weight.add_(grads.at(name), distance);
    return trainer.step(batch).loss;
  };
  constexpr double kDistance = 1e-4;
  EXPECT_NEAR((loss_after(kDistance) - loss_after(-kDistance)) / (2 * kDistance), squares,
              2e-3 * squares);
}

TEST(Backward, WithDropoutPredictsTheChangeInLoss) {
  expect_gradient_to_predict_loss(small_spec());
}

TEST(Backward, SoItDoesWithPreNormLayers) {
  NluSpec spec = small_spec();
  spec.encoder.family = Family::kModernBert;
  spec.encoder.rotary = {.global_every = 3, .window = 4, .global_theta = 100, .local_theta = 10};
  expect_gradient_to_predict_loss(spec);
}

}  // namespace
}  // namespace modex::ops_test
