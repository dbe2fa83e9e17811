#pragma once

#include <cstdint>
#include <string_view>

#include "models/ops/packing.h"
#include "models/ops/pass.h"

namespace modex {

/// A dropout mask as a hash of a token's key, the place in the model and a column. The backward
/// pass recomputes it, and neither the layout nor the device changes it.
class DropoutMask {
 public:
  DropoutMask(double rate, std::string_view place);

  bool active() const { return threshold_ > 0; }

  /// Call it once per token; `factor` takes the result.
  uint32_t row(int64_t key) const { return mix(static_cast<uint32_t>(key) ^ place_); }
  /// 0 for a dropped number, else what makes up for those.
  float factor(uint32_t row, int64_t column) const {
    return mix(row + (static_cast<uint32_t>(column) * kStride)) >= threshold_ ? scale_ : 0.0F;
  }
  /// The same factors as [keys, columns], from tensor operations that run on any device.
  at::Tensor factors(const at::Tensor& keys, int64_t columns) const;

 private:
  // All below 2^31, so that their products with 32-bit numbers fit int64 tensors.
  static constexpr uint32_t kStride = 0x61c88647;
  static constexpr uint32_t kFirst = 0x21f0aaad;
  static constexpr uint32_t kSecond = 0x735a2d97;

  static uint32_t mix(uint32_t x) {
    x = (x ^ (x >> 16U)) * kFirst;
    x = (x ^ (x >> 15U)) * kSecond;
    return x ^ (x >> 15U);
  }

  uint32_t place_;
  uint32_t threshold_;
  float scale_;
};

/// x: [tokens, width]. `place` names this use, so that two uses do not share a mask.
at::Tensor dropout(const Pass& pass, const at::Tensor& x, const PackingPtr& packing,
                   std::string_view place);

}  // namespace modex
