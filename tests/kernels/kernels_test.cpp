// The kernels that a GPU runs, on the target, against libtorch's operations in fp32 on the CPU.

#include <ATen/ops/randn.h>
#include <gmock/gmock.h>

#include "nn/attention.h"
#include "nn/dropout.h"
#include "support/target.h"

namespace modex::kernels_test {
namespace {

using Lengths = std::vector<int64_t>;

PackingPtr packing_of(const Lengths& lengths, at::Device device) {
  return pack(lengths, {lengths.begin(), lengths.end()}, device);
}

/// Numbers that every precision holds exactly.
at::Tensor random_rows(int64_t rows, int64_t width) {
  return at::randn({rows, width}).to(at::kBFloat16).to(at::kFloat);
}

at::Tensor on_target(const at::Tensor& host) {
  return host.to(target().device, target().precision);
}

void expect_close(const at::Tensor& actual, const at::Tensor& expected) {
  EXPECT_TRUE(
      actual.to(at::kCPU, at::kFloat).allclose(expected, target().tolerance(1e-4, 1e-2), 1e-5));
}

// The CPU's attention is itself held to PyTorch's by the reference tests.
TEST(Kernels, AttentionOfAnyLengthsAndHeadSizeEqualsTheCpus) {
  constexpr int64_t kHeads = 3;
  for (const double rate : {0.0, 0.3}) {
    for (const int64_t head_size : {10, 16, 32, 64}) {
      for (const Lengths& lengths : {Lengths{5, 1, 70, 2}, Lengths{}}) {
        const PackingPtr packing = packing_of(lengths, at::kCPU);
        const at::Tensor qkv = random_rows(packing->tokens(), 3 * kHeads * head_size);
        const at::Tensor grad = random_rows(packing->tokens(), kHeads * head_size);
        const DropoutMask mask(rate, "test");
        const Tape host = Tape::training(rate);
        const Tape device = Tape::training(rate);
        expect_close(portable_attention(device, on_target(qkv),
                                        packing_of(lengths, target().device), kHeads, mask),
                     cpu_attention(host, qkv, packing, kHeads, mask));
        expect_close(device.backward(on_target(grad)), host.backward(grad));
      }
    }
  }
}

TEST(Kernels, DropoutFollowsItsMaskAndAddsTheResidual) {
  const Lengths lengths = {7, 30};
  const at::Tensor keys = packing_of(lengths, at::kCPU)->key;
  const DropoutMask mask(0.5, "here");
  for (const int64_t width : {13, 24}) {
    const at::Tensor x = random_rows(37, width);
    const at::Tensor residual = random_rows(37, width);
    const at::Tensor factors = x.new_empty(x.sizes());
    for (int64_t i = 0; i < x.numel(); ++i)
      floats_of(factors)[i] = mask.factor(mask.row(keys[i / width].item<int64_t>()), i % width);
    const Tape tape = Tape::training(0.5);
    expect_close(dropout(tape, on_target(x), packing_of(lengths, target().device), "here",
                         on_target(residual)),
                 x.mul(factors).add(residual));
    expect_close(tape.backward(on_target(x)), x.mul(factors));
  }
}

}  // namespace
}  // namespace modex::kernels_test
