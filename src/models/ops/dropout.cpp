#include "models/ops/dropout.h"

#include <ATen/Parallel.h>
#include <ATen/ops/arange.h>

#include "core/random.h"
#include "models/ops/simd.h"

namespace modex {
namespace {

MODEX_VECTORIZED void mask_row(DropoutMask mask, int64_t key, const float* in, float* out,
                               int width) {
  const uint32_t row = mask.row(key);
#pragma omp simd
  for (int column = 0; column < width; ++column)
    out[column] = in[column] * mask.factor(row, column);
}

at::Tensor apply(const DropoutMask& mask, const at::Tensor& x, const at::Tensor& keys) {
  constexpr int64_t kRowsPerTask = 64;
  const int64_t width = x.size(1);
  if (!x.is_cpu()) return x.mul(mask.factors(keys, width));
  const at::Tensor input = x.contiguous();
  at::Tensor output = input.new_empty(input.sizes());
  const auto* key = keys.const_data_ptr<int64_t>();
  const auto* in = input.const_data_ptr<float>();
  auto* out = output.data_ptr<float>();
  at::parallel_for(0, x.size(0), kRowsPerTask, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      mask_row(mask, key[row], in + (row * width), out + (row * width), static_cast<int>(width));
    }
  });
  return output;
}

}  // namespace

DropoutMask::DropoutMask(double rate, std::string_view place)
    : place_(static_cast<uint32_t>(Random(0).fork(place).next())),
      threshold_(static_cast<uint32_t>(rate * 0x1p32)),
      scale_(static_cast<float>(1 / (1 - rate))) {}

at::Tensor DropoutMask::factors(const at::Tensor& keys, int64_t columns) const {
  constexpr int64_t kLow32 = 0xffffffff;
  const auto fold = [](const at::Tensor& x, int64_t bits) {
    return x.bitwise_xor(x.bitwise_right_shift(bits));
  };
  const auto mix_all = [&](const at::Tensor& x) {
    const at::Tensor once = fold(x, 16).mul_(int64_t{kFirst}).bitwise_and_(kLow32);
    return fold(fold(once, 15).mul_(int64_t{kSecond}).bitwise_and_(kLow32), 15);
  };
  const at::Tensor rows = mix_all(keys.bitwise_xor(int64_t{place_})).unsqueeze(1);
  const at::Tensor steps = at::arange(columns, keys.options()).mul_(int64_t{kStride});
  return mix_all(rows.add(steps).bitwise_and_(kLow32))
      .ge(int64_t{threshold_})
      .to(at::kFloat)
      .mul_(scale_);
}

at::Tensor dropout(const Pass& pass, const at::Tensor& x, const PackingPtr& packing,
                   std::string_view place) {
  const DropoutMask mask(pass.dropout(), place);
  if (!mask.active()) return x;
  pass.record([mask, packing](const at::Tensor& grad) { return apply(mask, grad, packing->key); });
  return apply(mask, x, packing->key);
}

}  // namespace modex
