#pragma once

#include <map>
#include <vector>

#include "train/nlu/batches.h"
#include "train/nlu/mini_batches.h"

namespace modex {

/// The frozen shared layers' output for the utterances that this rank is given, computed once.
class FrozenTrunk {
 public:
  /// `model` must outlive it.
  FrozenTrunk(const ShardedNluModel& model, int64_t most_bytes)
      : model_(&model), bytes_left_(most_bytes) {}

  /// Keeps the output for these domains' training rows and for `others`, as far as there is room.
  /// It does so in a fixed order, before training, since the last bits of an output depend on the
  /// batch that it was computed in. Returns the operations that all of them take. All ranks call
  /// it together.
  int64_t fill(NluService& service, const std::vector<std::string>& domains,
               std::vector<Utterance> others);

  /// [tokens, width], without dropout. What was not kept is computed now.
  at::Tensor states_of(const std::vector<Example>& examples) const;

 private:
  const ShardedNluModel* model_;
  int64_t bytes_left_;
  std::map<std::vector<int32_t>, at::Tensor> kept_;
};

}  // namespace modex
