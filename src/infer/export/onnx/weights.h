#pragma once

#include <map>
#include <string>
#include <vector>

#include "infer/export/onnx/graph.h"
#include "nn/units.h"

namespace modex::onnx {

/// Parameters by name, such as those of a model's shared layers or of one expert.
using NamedTensors = std::map<std::string, at::Tensor>;
NamedTensors tensors_of(const UnitRegistry& registry, const UnitSet& units);

/// Sets of parameters with the same names, of which each text uses one. Each name becomes one
/// constant of the graph, however often it is used.
class WeightSets {
 public:
  WeightSets(Graph& graph, std::vector<NamedTensors> sets)
      : graph_(&graph), sets_(std::move(sets)) {}

  size_t size() const { return sets_.size(); }
  bool has(const std::string& name) const { return sets_.front().contains(name); }
  /// Matrices as [inputs, outputs]. With several sets it is [sets, inputs, outputs], or for vectors
  /// [sets, 1, outputs].
  Value constant(const std::string& name);

 private:
  Graph* graph_;
  std::vector<NamedTensors> sets_;
  std::map<std::string, Value> made_;
};

/// The parameters of each text of a batch, as they apply to [texts, rows, width].
class Weights {
 public:
  /// `choice` is [texts], and is not needed if there is only one set.
  explicit Weights(WeightSets& sets, Value choice = {})
      : sets_(&sets), choice_(std::move(choice)) {}

  bool has(const std::string& name) const { return sets_->has(name); }
  /// Each applies NAME.weight and any NAME.bias.
  Value linear(const std::string& name, const Value& x) const;
  Value norm(const std::string& name, const Value& x, int64_t width, double epsilon) const;

 private:
  Value get(const std::string& name) const;
  Value with_bias(const std::string& name, const Value& x) const;

  WeightSets* sets_;
  Value choice_;
};

/// A norm without parameters.
Value standardize(const Value& x, int64_t width, double epsilon);

}  // namespace modex::onnx
