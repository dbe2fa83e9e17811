#pragma once

#include <functional>
#include <span>
#include <vector>

#include "data/deal.h"
#include "infer/sharded_model.h"

namespace modex {

/// As many utterances as one forward pass should take.
struct Portion {
  std::vector<std::vector<int32_t>> ids;
  TokenBatch batch;
  at::Tensor domains;  // [utterances] int64: places in the model's list

  /// [utterances, width] in fp32, from [tokens, width].
  at::Tensor pool(const at::Tensor& states) const;
  /// Of a forward pass through so many layers.
  int64_t flops(const EncoderShape& shape, int64_t layers) const;
};

using PortionVisitor = std::function<void(const Portion&)>;

/// Leaves out the rows of domains that the model does not have.
void in_portions(const ShardedModel& model, std::span<const Utterance> rows,
                 const PortionVisitor& visit);
/// The same for this rank's part of a deal. All ranks call it together, so `visit` must not wait
/// for any.
void in_portions(const ShardedModel& model, DatasetService& service, const Deal& deal,
                 const PortionVisitor& visit);

}  // namespace modex
