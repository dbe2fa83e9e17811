// The target's kernels, against libtorch's operations and its autograd in fp32 on the CPU.

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/randn.h>
#include <gmock/gmock.h>

#include "kernels/tensors.h"
#include "nn/attention.h"
#include "nn/dropout.h"
#include "nn/geglu.h"
#include "nn/norm.h"
#include "nn/stacked_linear.h"
#include "support/each_isa.h"
#include "support/ranks.h"
#include "support/target.h"

namespace modex::kernels_test {
namespace {

using Lengths = std::vector<int64_t>;

PackingPtr packing_of(const Lengths& lengths, at::Device device) {
  return pack(lengths, {lengths.begin(), lengths.end()}, device);
}

/// Numbers that every precision holds exactly.
at::Tensor random_like(at::IntArrayRef shape, double deviation = 1) {
  return at::randn(shape).mul(deviation).to(at::kBFloat16).to(at::kFloat);
}

at::Tensor on_target(const at::Tensor& host) {
  return host.detach().to(target().device, target().precision);
}

void expect_close(const at::Tensor& actual, const at::Tensor& expected, std::string_view what) {
  const at::Tensor errors = actual.to(at::kCPU, at::kFloat).sub(expected).abs();
  EXPECT_LE(errors.max().item<double>(),
            target().tolerance(2e-5, 2e-2) * expected.abs().max().item<double>())
      << what;
}

/// The factor of each row and column.
at::Tensor mask_of(const DropoutMask& mask, const Lengths& lengths, int64_t width) {
  const PackingPtr packing = packing_of(lengths, at::kCPU);
  const auto* keys = packing->key.const_data_ptr<int64_t>();
  std::vector<float> factors(packing->tokens() * width);
  for (int64_t i = 0; i < std::ssize(factors); ++i)
    factors[i] = mask.factor(mask.row(keys[i / width]), i % width);
  return to_tensor(factors, at::kCPU).view({-1, width});
}

/// Parameters on the target, each with a twin on the CPU for autograd.
class Twins {
 public:
  Unit& add() { return registry_.add({.name = std::to_string(registry_.units().size())}); }

  void allocate(double deviation) {
    registry_.allocate(layout_, target().context(alone()));
    for (const Unit& unit : registry_.units()) {
      for (const Parameter& parameter : unit.parameters) {
        twins_[&parameter] = random_like(parameter.shape, deviation).requires_grad_();
        parameter.value.copy_(twins_[&parameter].detach());
      }
      unit.round_values();
    }
  }

  const at::Tensor& operator[](const Parameter* parameter) const { return twins_.at(parameter); }

  void expect_same_gradients() const {
    for (const auto& [parameter, twin] : twins_)
      expect_close(parameter->grad, twin.grad(), parameter->name);
  }

 private:
  Layout layout_{alone(), Placement({}, 1, 1)};
  UnitRegistry registry_;
  std::map<const Parameter*, at::Tensor> twins_;
};

class Kernels : public testing::Test {
 protected:
  void SetUp() override {
    if (world().rank() > 0) GTEST_SKIP() << "rank 0 tests them";
  }
};

/// x: [heads, length, size].
at::Tensor rotated(const at::Tensor& x, double theta) {
  if (theta == 0) return x;
  const int64_t half = x.size(2) / 2;
  const at::Tensor rates = at::arange(half).mul(-std::log(theta) / static_cast<double>(half)).exp();
  const at::Tensor angles = at::arange(x.size(1)).outer(rates).repeat({1, 2});
  const at::Tensor turned = at::cat({x.narrow(2, half, half).neg(), x.narrow(2, 0, half)}, 2);
  return x.mul(angles.cos()).add(turned.mul(angles.sin()));
}

/// [heads, length, length].
at::Tensor biases(int64_t length, int64_t heads, const AttentionPositions& positions) {
  const at::Tensor after = at::arange(length).sub(at::arange(length).unsqueeze(1));
  const at::Tensor distance = after.abs();
  at::Tensor all = after.new_zeros({heads, length, length}, at::kFloat);
  if (positions.bias.defined()) {
    const at::Tensor far = distance.square().clamp_min(1).log2().to(at::kLong).add(2).clamp_max(15);
    const at::Tensor buckets = distance.where(distance.lt(8), far).add(after.gt(0).mul(16));
    all = positions.bias.t().index_select(1, buckets.flatten()).view(all.sizes());
  }
  return positions.window > 0 ? all.masked_fill(distance.gt(positions.window), -INFINITY) : all;
}

at::Tensor plain_attention(const at::Tensor& qkv, const Lengths& lengths, int64_t heads,
                           const DropoutMask& mask, const AttentionPositions& positions = {}) {
  const std::vector<at::Tensor> kept =
      mask_of(mask, lengths, std::ranges::max(lengths) * heads).split_with_sizes(lengths);
  std::vector<at::Tensor> outputs;
  for (const at::Tensor& rows : qkv.split_with_sizes(lengths)) {
    const int64_t length = rows.size(0);
    const at::Tensor parts = rows.view({length, 3, heads, -1}).permute({1, 2, 0, 3});
    const at::Tensor factors =
        kept[outputs.size()].view({length, -1, heads}).narrow(1, 0, length).permute({2, 0, 1});
    const at::Tensor scores = rotated(parts[0], positions.rotary_theta)
                                  .bmm(rotated(parts[1], positions.rotary_theta).mT());
    const at::Tensor weights =
        scores.div(std::sqrt(parts.size(3))).add(biases(length, heads, positions)).softmax(2);
    outputs.push_back(weights.mul(factors).bmm(parts[2]).transpose(0, 1).flatten(1));
  }
  return at::cat(outputs);
}

TEST_F(Kernels, AttentionOfAnyLengthsAndHeadSize) {
  constexpr int64_t kHeads = 3;
  const Lengths lengths = {5, 1, 37, 16};
  const PackingPtr packing = packing_of(lengths, target().device);
  for (const auto& [size, rate] : {std::pair(10, 0.3), {32, 0}, {64, 0.3}}) {
    const at::Tensor qkv = random_like({packing->tokens(), 3 * kHeads * size}).requires_grad_();
    const at::Tensor grad = random_like({packing->tokens(), kHeads * size});
    const DropoutMask mask(rate, "test");
    const at::Tensor expected = plain_attention(qkv, lengths, kHeads, mask);
    expected.backward(grad);
    for_each_isa([&] {
      const Tape tape = Tape::training(0);
      for (const Tape& pass : {tape, Tape::inference()})
        expect_close(attention(pass, on_target(qkv), packing, kHeads, mask), expected, "outputs");
      expect_close(tape.backward(on_target(grad)), qkv.grad(), "gradients");
    });
  }
}

TEST_F(Kernels, AttentionWithABiasOrRotationsAndAWindow) {
  constexpr int64_t kHeads = 2;
  const Lengths lengths = {5, 1, 140, 16};
  const PackingPtr packing = packing_of(lengths, target().device);
  const DropoutMask mask(0.3, "test");
  for (const AttentionPositions& positions : {AttentionPositions{.bias = random_like({32, kHeads})},
                                              {.window = 20, .rotary_theta = 1000}}) {
    const at::Tensor qkv = random_like({packing->tokens(), 3 * kHeads * 24}).requires_grad_();
    const at::Tensor grad = random_like({packing->tokens(), kHeads * 24});
    const at::Tensor expected = plain_attention(qkv, lengths, kHeads, mask, positions);
    expected.backward(grad);
    AttentionPositions there = positions;
    if (there.bias.defined()) there.bias = there.bias.to(target().device);
    for_each_isa([&] {
      const Tape tape = Tape::training(0);
      expect_close(attention(tape, on_target(qkv).clone(), packing, kHeads, mask, there), expected,
                   "outputs");
      expect_close(tape.backward(on_target(grad)), qkv.grad(), "gradients");
    });
  }
}

TEST_F(Kernels, GegluOfAWidthThatFillsNoVector) {
  const at::Tensor x = random_like({70, 74}, 2).requires_grad_();
  const at::Tensor grad = random_like({70, 37});
  const at::Tensor expected = at::gelu(x.narrow(1, 0, 37)).mul(x.narrow(1, 37, 37));
  expected.backward(grad);
  for_each_isa([&] {
    const at::Tensor slopes = on_target(x).clone();
    expect_close(geglu(slopes), expected, "outputs");
    expect_close(geglu_grads(on_target(grad), slopes), x.grad(), "gradients");
  });
}

TEST_F(Kernels, DropoutFollowsItsMaskIntoAnotherPrecision) {
  const Lengths lengths = {7, 30};
  const at::Tensor x = random_like({37, 13});
  const at::Tensor expected = x.mul(mask_of({0.5, "here"}, lengths, 13));
  const Tape tape = Tape::training(0.5);
  EXPECT_TRUE(dropout(tape, on_target(x), packing_of(lengths, target().device), "here", at::kFloat)
                  .cpu()
                  .equal(expected));
  expect_close(tape.backward(x.to(target().device)), expected, "gradients");
}

TEST_F(Kernels, ResidualDropoutAndNormInOnePass) {
  constexpr int64_t kWidth = 52;
  const Lengths lengths = {3, 150};
  for_each_isa([&] {
    Twins twins;
    const std::array norms = {LayerNorm(twins.add(), "first", kWidth, 1e-5),
                              LayerNorm(twins.add(), "second", kWidth, 1e-5)};
    twins.allocate(1);
    const at::Tensor x = random_like({153, kWidth}).requires_grad_();
    const at::Tensor grad = random_like({153, kWidth});
    std::vector<at::Tensor> parts =
        x.add(x.mul(2).mul(mask_of({0.25, "here"}, lengths, kWidth))).split_with_sizes(lengths);
    for (size_t i = 0; i < parts.size(); ++i)
      parts[i] = at::layer_norm(parts[i], {kWidth}, twins[norms[i].weight], twins[norms[i].bias]);
    const at::Tensor expected = at::cat(parts);
    expected.backward(grad);

    const Block twice = [](const Tape& inner, const at::Tensor& input) {
      inner.record([](const at::Tensor& from_above) { return from_above.mul(2); });
      return input.mul(2);
    };
    const Tape tape = Tape::training(0.25);
    expect_close(residual_norm(tape, on_target(x), twice, packing_of(lengths, target().device),
                               "here", {{norms.data(), 3}, {&norms[1], 150}}),
                 expected, "outputs");
    expect_close(tape.backward(on_target(grad)), x.grad(), "gradients");
    twins.expect_same_gradients();
  });
}

// Libraries choose other kernels at this size than at the small models'.
TEST_F(Kernels, ExpertsOfXlmRsSizeWithAnIdleOne) {
  const Lengths rows = {70, 0, 9};
  Twins twins;
  std::vector<Linear> ups;
  std::vector<Linear> downs;
  for (size_t i = 0; i < rows.size(); ++i) {
    Unit& unit = twins.add();
    ups.emplace_back(unit, "up", 768, 3072);
    downs.emplace_back(unit, "down", 3072, 768);
  }
  twins.allocate(0.03);
  const at::Tensor x = random_like({79, 768}).requires_grad_();
  const at::Tensor grad = random_like({79, 768});
  const auto apply = [&](const Linear& map, const at::Tensor& input) {
    return at::linear(input, twins[map.weight], twins[map.bias]);
  };
  std::vector<at::Tensor> parts = x.split_with_sizes(rows);
  for (size_t i = 0; i < rows.size(); ++i)
    parts[i] = apply(downs[i], at::gelu(apply(ups[i], parts[i])));
  const at::Tensor expected = at::cat(parts);
  expected.backward(grad);

  const auto grouped = [&](const std::vector<Linear>& maps) {
    if (can_stack(on_target(x), maps))
      return stacked_maps(maps, to_tensor<int32_t>({70, 70, 79}, target().device));
    return maps_of({{maps[0], 70}, {maps[1], 0}, {maps[2], 9}}, maps[0].inputs(),
                   maps[0].outputs());
  };
  const Tape tape = Tape::training(0);
  expect_close(feed_forward(tape, on_target(x), grouped(ups), grouped(downs)), expected, "outputs");
  expect_close(tape.backward(on_target(grad)), x.grad(), "gradients");
  twins.expect_same_gradients();
}

}  // namespace
}  // namespace modex::kernels_test
