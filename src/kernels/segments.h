#pragma once

#include "kernels/adamw.h"

// The optimizer's kernels over a table of buffers, so that one launch serves any number of units.
namespace modex::kernels {

/// Weights that are updated alike. Their number and their addresses are multiples of a wide pack.
struct Segment {
  /// The packs in all segments before this one.
  int64_t first_pack;
  int64_t packs;
  float* values;
  float* grads;
  /// Null if the unit computes in fp32.
  c10::BFloat16* rounded;
  float* means;
  float* variances;
  AdamWSettings settings;
};

struct SegmentTable {
  const Segment* segments;
  int64_t count;

  C10_HOST_DEVICE const Segment& find(int64_t pack) const {
    int64_t low = 0;
    for (int64_t high = count; high - low > 1;) {
      const int64_t middle = (low + high) / 2;
      (segments[middle].first_pack <= pack ? low : high) = middle;
    }
    return segments[low];
  }
};

/// Sums the squares of the gradients in `items` interleaved parts, one to an item.
struct SquareSegments {
  SegmentTable table;
  int64_t packs;
  int64_t items;
  float* sums;

  C10_HOST_DEVICE void operator()(int64_t item) const {
    float sum = 0;
    for (int64_t pack = item; pack < packs; pack += items) {
      const Segment& segment = table.find(pack);
      const auto grads = Pack<kWide>::load(segment.grads + ((pack - segment.first_pack) * kWide));
      for (const float grad : grads.lanes) sum += grad * grad;
    }
    sums[item] = sum;
  }
};

/// AdamW, with one item per pack.
struct UpdateSegments {
  SegmentTable table;
  const float* grad_scale;

  C10_HOST_DEVICE void operator()(int64_t pack) const {
    const Segment& segment = table.find(pack);
    const int64_t at = (pack - segment.first_pack) * kWide;
    auto values = Pack<kWide>::load(segment.values + at);
    auto grads = Pack<kWide>::load(segment.grads + at);
    auto means = Pack<kWide>::load(segment.means + at);
    auto variances = Pack<kWide>::load(segment.variances + at);
    const AdamW<float> update{segment.settings, grad_scale,      values.lanes, grads.lanes,
                              means.lanes,      variances.lanes, nullptr};
    for (int lane = 0; lane < kWide; ++lane) update(lane);
    values.store(segment.values + at);
    grads.store(segment.grads + at);
    means.store(segment.means + at);
    variances.store(segment.variances + at);
    if (segment.rounded != nullptr) values.store(segment.rounded + at);
  }
};

/// For weights that another rank has updated: clears their gradients and rounds them. One item per
/// pack.
struct RefreshSegments {
  SegmentTable table;

  C10_HOST_DEVICE void operator()(int64_t pack) const {
    const Segment& segment = table.find(pack);
    const int64_t at = (pack - segment.first_pack) * kWide;
    Pack<kWide>().store(segment.grads + at);
    if (segment.rounded != nullptr)
      Pack<kWide>::load(segment.values + at).store(segment.rounded + at);
  }
};

}  // namespace modex::kernels
