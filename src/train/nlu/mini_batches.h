#pragma once

#include <functional>
#include <span>
#include <vector>

#include "data/service/scatter.h"
#include "infer/nlu/sharded_model.h"

namespace modex {

/// As many utterances as one forward pass should take.
struct MiniBatch {
  std::vector<std::vector<int32_t>> ids;
  TokenBatch batch;
  std::vector<const Utterance*> rows;
  at::Tensor domains;  // [utterances] int64: places in the model's list, or -1 for nonsense
  const Trunk* trunk = nullptr;

  /// [utterances, width] in fp32, from [tokens, width], as the router reads them.
  at::Tensor pool(const at::Tensor& states) const;
  /// Of a forward pass through so many layers.
  int64_t flops(const EncoderShape& shape, int64_t layers) const;
};

/// This rank's share of rows that all ranks have.
template <typename Row>
std::span<const Row> own_part(std::span<const Row> rows, Communicator& world) {
  const auto cut = [&](size_t rank) { return rows.size() * rank / world.size(); };
  return rows.subspan(cut(world.rank()), cut(world.rank() + 1) - cut(world.rank()));
}

using MiniBatchVisitor = std::function<void(const MiniBatch&)>;

/// Leaves out the rows of domains that the model does not have.
void for_each_mini_batch(const ShardedNluModel& model, std::span<const Utterance> rows,
                         const MiniBatchVisitor& visit);
/// The same for this rank's part of a scatter. All ranks call it together, so `visit` must not wait
/// for any.
void for_each_mini_batch(const ShardedNluModel& model, NluService& service, const Scatter& scatter,
                         const MiniBatchVisitor& visit);

}  // namespace modex
