#include <ATen/ops/_softmax_backward_data.h>
#include <ATen/ops/cat.h>

#include <cmath>
#include <limits>

#include "models/ops/attention.h"

namespace modex {
namespace {

/// Converts between packed rows and one padded block per sequence and head.
class Padding {
 public:
  Padding(const Packing& packing, int64_t heads)
      : sequences_(packing.sequences()),
        longest_(packing.longest()),
        heads_(heads),
        slots_(packing.sequence.mul(longest_).add_(packing.position)) {}

  /// [tokens, heads * size] to [sequences, heads, longest, size].
  at::Tensor pad(const at::Tensor& rows) const {
    return rows.new_zeros({sequences_ * longest_, rows.size(1)})
        .index_copy_(0, slots_, rows)
        .view({sequences_, longest_, heads_, rows.size(1) / heads_})
        .transpose(1, 2);
  }

  at::Tensor unpad(const at::Tensor& blocks) const {
    return blocks.transpose(1, 2)
        .reshape({sequences_ * longest_, heads_ * blocks.size(3)})
        .index_select(0, slots_);
  }

  /// [sequences, 1, 1, longest]: minus infinity for the keys that are padding.
  at::Tensor key_bias(const at::Tensor& like) const {
    return like.new_full({sequences_ * longest_}, -std::numeric_limits<float>::infinity())
        .index_fill_(0, slots_, 0)
        .view({sequences_, 1, 1, longest_});
  }

  /// [sequences, heads, longest, longest], or a scalar 1 when nothing is dropped.
  at::Tensor kept(const DropoutMask& mask, const Packing& packing) const {
    if (!mask.active()) return packing.share.new_ones({});
    const int64_t columns = longest_ * heads_;
    const at::Tensor by_key =
        mask.factors(packing.key, columns).view({packing.tokens(), longest_, heads_});
    return pad(by_key.transpose(1, 2).reshape({packing.tokens(), columns}));
  }

 private:
  int64_t sequences_;
  int64_t longest_;
  int64_t heads_;
  at::Tensor slots_;
};

}  // namespace

at::Tensor padded_attention(const Pass& pass, const at::Tensor& qkv, const PackingPtr& packing,
                            int64_t heads, const DropoutMask& mask) {
  const Padding padding(*packing, heads);
  const std::vector<at::Tensor> parts = qkv.chunk(3, 1);
  const at::Tensor queries = padding.pad(parts[0]);
  const at::Tensor keys = padding.pad(parts[1]);
  const at::Tensor values = padding.pad(parts[2]);
  const double scale = 1 / std::sqrt(static_cast<double>(queries.size(3)));
  const at::Tensor weights =
      queries.matmul(keys.mT()).mul_(scale).add_(padding.key_bias(qkv)).softmax(3);
  const at::Tensor kept = padding.kept(mask, *packing);

  pass.record([=](const at::Tensor& grad) {
    const at::Tensor grad_output = padding.pad(grad);
    const at::Tensor grad_scores =
        at::_softmax_backward_data(grad_output.matmul(values.mT()).mul_(kept), weights, 3,
                                   weights.scalar_type())
            .mul_(scale);
    return at::cat(
        {padding.unpad(grad_scores.matmul(keys)), padding.unpad(grad_scores.mT().matmul(queries)),
         padding.unpad(weights.mul(kept).mT().matmul(grad_output))},
        1);
  });
  return padding.unpad(weights.mul(kept).matmul(values));
}

}  // namespace modex
