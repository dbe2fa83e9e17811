#include "infer/export/onnx/weights.h"

#include <ATen/ops/ones.h>
#include <ATen/ops/stack.h>

namespace modex::onnx {

NamedTensors tensors_of(const UnitRegistry& registry, const UnitSet& units) {
  NamedTensors tensors;
  for (const Unit& unit : registry.units()) {
    if (!units(unit)) continue;
    for (const Parameter& parameter : unit.parameters) tensors[parameter.name] = parameter.value;
  }
  return tensors;
}

Value WeightSets::constant(const std::string& name) {
  if (const auto found = made_.find(name); found != made_.end()) return found->second;
  if (size() == 1) return made_[name] = graph_->constant(sets_[0].at(name).t());
  std::vector<at::Tensor> each;
  for (const NamedTensors& set : sets_) {
    const at::Tensor& tensor = set.at(name);
    each.push_back(tensor.dim() == 1 ? tensor.unsqueeze(0) : tensor.t());
  }
  return made_[name] = graph_->constant(at::stack(each));
}

Value Weights::get(const std::string& name) const {
  const Value all = sets_->constant(name);
  return sets_->size() == 1 ? all : op("Gather", {all, choice_});
}

Value Weights::with_bias(const std::string& name, const Value& x) const {
  return has(name + ".bias") ? x + get(name + ".bias") : x;
}

Value Weights::linear(const std::string& name, const Value& x) const {
  return with_bias(name, op("MatMul", {x, get(name + ".weight")}));
}

Value Weights::norm(const std::string& name, const Value& x, int64_t width, double epsilon) const {
  if (sets_->size() > 1)
    return with_bias(name, standardize(x, width, epsilon) * get(name + ".weight"));
  std::vector<Value> inputs = {x, get(name + ".weight")};
  if (has(name + ".bias")) inputs.push_back(get(name + ".bias"));
  return op("LayerNormalization", inputs, {{"epsilon", static_cast<float>(epsilon)}});
}

Value standardize(const Value& x, int64_t width, double epsilon) {
  return op("LayerNormalization", {x, x.graph->constant(at::ones({width}))},
            {{"epsilon", static_cast<float>(epsilon)}});
}

}  // namespace modex::onnx
