#pragma once

#include <c10/macros/Macros.h>

#include <cstdint>
#include <string_view>

namespace modex {

/// A dropout mask as a hash of a token's key, the place in the model and a column. The backward
/// pass recomputes it, and neither the layout nor the device changes it.
class DropoutMask {
 public:
  DropoutMask(double rate, std::string_view place);

  C10_HOST_DEVICE bool active() const { return threshold_ > 0; }
  /// A number is kept, and multiplied by the scale, if its draw is at least the threshold.
  uint32_t threshold() const { return threshold_; }
  float scale() const { return scale_; }

  /// Call it once per token; `factor` takes the result.
  C10_HOST_DEVICE uint32_t row(int64_t key) const {
    uint32_t bits = static_cast<uint32_t>(key) ^ place_;
    mix(bits);
    return bits;
  }
  /// 0 for a dropped number, else what makes up for those.
  C10_HOST_DEVICE float factor(uint32_t row, int64_t column) const {
    auto bits = static_cast<uint32_t>(column);
    draw(row, bits);
    return bits >= threshold_ ? scale_ : 0.0F;
  }
  /// Turns a column's number into its draw, or a vector of them into theirs.
  template <typename Bits>
  C10_HOST_DEVICE static void draw(uint32_t row, Bits& column) {
    column = row + (column * 0x61c88647U);
    mix(column);
  }

 private:
  template <typename Bits>
  C10_HOST_DEVICE static void mix(Bits& x) {
    x = (x ^ (x >> 16U)) * 0x21f0aaadU;
    x = (x ^ (x >> 15U)) * 0x735a2d97U;
    x ^= x >> 15U;
  }

  uint32_t place_;
  uint32_t threshold_;
  float scale_;
};

}  // namespace modex
