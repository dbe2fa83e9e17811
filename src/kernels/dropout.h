#pragma once

#include "kernels/dropout_mask.h"
#include "kernels/warp.h"

namespace modex::kernels {

/// out = mask * in, over [rows, width]. A warp per row.
template <typename In, typename Out>
struct Dropout {
  DropoutMask mask;
  const int64_t* keys;
  const In* in;
  Out* out;
  int64_t width;

  template <typename Warp>
  C10_HOST_DEVICE void operator()(int64_t row, Warp warp) const {
    const uint32_t key = mask.row(keys[row]);
    const int64_t at = row * width;
    warp.for_each(width,
                  [&](int64_t i) { put(out + at + i, get(in + at + i) * mask.factor(key, i)); });
  }
};

}  // namespace modex::kernels
