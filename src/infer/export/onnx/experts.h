#pragma once

#include <vector>

#include "infer/export/onnx/encoder.h"
#include "infer/nlu/sharded_model.h"

namespace modex::onnx {

/// A branch that a text goes through, and its share of the mixture.
struct Share {
  Value branch;  // [texts]
  Value weight;  // [texts, 1, 1]
};

/// A model's expert layers. Each text gathers the weights of its own branch's experts.
class ExpertLayers {
 public:
  ExpertLayers(Graph& graph, const ShardedNluModel& model, const Encoder& encoder,
               WeightSets& shared);

  /// From the shared layers' output. A lone share needs no weight.
  Value operator()(Value x, const std::vector<Share>& mixture);

 private:
  Value of_branch(int64_t layer, const Value& x, const Value& branch);
  Value gate_weights(int64_t layer, const Value& x, const Value& branch);

  const NluSpec* spec_;
  const Encoder* encoder_;
  Weights shared_;
  /// The most experts that a branch has. The others' lists are padded to it.
  int64_t most_ = 1;
  WeightSets experts_;
  WeightSets gates_;
  // [branches, most_]
  Value numbers_;
  Value families_;
};

/// A map with more rows, whose logits are never chosen.
void pad_map(NamedTensors& tensors, const std::string& name, int64_t rows);

}  // namespace modex::onnx
