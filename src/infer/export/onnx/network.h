#pragma once

#include "infer/export/onnx/graph.h"
#include "infer/nlu/sharded_model.h"

namespace modex::onnx {

/// Adds what `predict` computes, up to the words' tag scores. docs/releases.md lists the inputs and
/// outputs.
void add_network(Graph& graph, const ShardedNluModel& model);

}  // namespace modex::onnx
