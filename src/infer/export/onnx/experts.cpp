#include "infer/export/onnx/experts.h"

#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <numeric>

#include "core/format.h"
#include "kernels/tensors.h"

namespace modex::onnx {
namespace {

std::vector<NamedTensors> expert_sets(const UnitRegistry& registry) {
  std::vector<NamedTensors> sets;
  for (const Unit& unit : registry.units()) {
    if (!unit.expert()) continue;
    NamedTensors& set = sets.emplace_back();
    for (const Parameter& parameter : unit.parameters) set[parameter.name] = parameter.value;
  }
  return sets;
}

/// A branch of one expert gets a gate with one row.
std::vector<NamedTensors> gate_sets(const ShardedNluModel& model, int64_t most) {
  std::vector<NamedTensors> sets;
  if (most == 1) return sets;
  const NluSpec& spec = model.spec();
  for (const Branch& branch : model.network().branches()) {
    NamedTensors& set = sets.emplace_back(tensors_of(
        model.registry(),
        [name = gate_unit_name(branch)](const Unit& unit) { return unit.name == name; }));
    for (int64_t layer = 0; layer < spec.expert_layers(); ++layer) {
      const std::string name = format_text("layer.{}.gate", spec.shared_layers + layer);
      set.emplace(name + ".weight", at::zeros({1, spec.encoder.width}));
      set.emplace(name + ".bias", at::zeros({1}));
      pad_map(set, name, most);
    }
  }
  return sets;
}

}  // namespace

void pad_map(NamedTensors& tensors, const std::string& name, int64_t rows) {
  at::Tensor& weight = tensors.at(name + ".weight");
  at::Tensor& bias = tensors.at(name + ".bias");
  weight = at::constant_pad_nd(weight, {0, 0, 0, rows - weight.size(0)});
  bias = at::constant_pad_nd(bias, {0, rows - bias.size(0)}, kNever);
}

ExpertLayers::ExpertLayers(Graph& graph, const ShardedNluModel& model, const Encoder& encoder,
                           WeightSets& shared)
    : spec_(&model.spec()),
      encoder_(&encoder),
      shared_(shared),
      most_(std::ranges::max(model.network().branches(), {}, &Branch::experts).experts()),
      experts_(graph, expert_sets(model.registry())),
      gates_(graph, gate_sets(model, most_)) {
  if (most_ == 1) return;
  Integers numbers;
  Integers families;
  for (const Branch& branch : model.network().branches()) {
    for (int place = 0; place < most_; ++place) {
      const int expert = std::min(place, branch.experts() - 1);
      numbers.push_back(branch.first_expert + expert);
      families.push_back(branch.families[expert]);
    }
  }
  numbers_ = graph.constant(to_tensor(numbers, at::kCPU).view({-1, most_}));
  families_ = graph.constant(to_tensor(families, at::kCPU).view({-1, most_}));
}

Value ExpertLayers::operator()(Value x, const std::vector<Share>& mixture) {
  if (spec_->whole_encoders)
    return encoder_->layers(Weights(experts_, mixture[0].branch), spec_->encoder.layers);
  for (int64_t layer = spec_->shared_layers; layer < spec_->shared_layers + spec_->expert_layers();
       ++layer) {
    const std::string name = format_text("layer.{}", layer);
    const auto network = [&](const Value& input) {
      std::vector<Value> parts;
      for (const auto& [branch, weight] : mixture) {
        const Value own = of_branch(layer, input, branch);
        parts.push_back(mixture.size() > 1 ? own * weight : own);
      }
      if (shared_.has(name + ".up.weight"))
        parts.push_back(encoder_->feed_forward(shared_, name, spec_->encoder.inner_width, input));
      return parts.size() > 1 ? op("Sum", parts) : parts[0];
    };
    x = spec_->has_adapters() ? encoder_->norm(shared_, name + ".delta.norm", x + network(x))
                              : encoder_->layer(shared_, layer, x, network);
  }
  return x;
}

// Every token runs all of its branch's experts, and those that its gate did not choose weigh 0.
Value ExpertLayers::of_branch(int64_t layer, const Value& x, const Value& branch) {
  const bool narrow = spec_->expert_rank > 0;
  const auto run = [&](const Value& expert) {
    return encoder_->feed_forward(Weights(experts_, expert),
                                  format_text("layer.{}{}", layer, narrow ? ".delta" : ""),
                                  narrow ? spec_->expert_rank : spec_->encoder.inner_width, x);
  };
  if (most_ == 1) return run(branch);
  const Value weights = gate_weights(layer, x, branch);
  const Value numbers = op("Gather", {numbers_, branch});
  std::vector<Value> parts;
  parts.reserve(most_);
  for (int64_t place = 0; place < most_; ++place)
    parts.push_back(run(select(numbers, 1, place)) * slice(weights, -1, place, place + 1));
  return op("Sum", parts);
}

/// [texts, tokens, most_]. A token takes its best experts, but at most one of a family.
Value ExpertLayers::gate_weights(int64_t layer, const Value& x, const Value& branch) {
  Graph& graph = *x.graph;
  Integers places(most_);
  std::iota(places.begin(), places.end(), 0);
  Value free = Weights(gates_, branch).linear(format_text("layer.{}.gate", layer), x);
  const Value families =
      op("Expand", {unsqueeze(op("Gather", {families_, branch}), 1), op("Shape", {free})});
  const Value never = graph.number(kNever);
  Value chosen = never;
  for (int64_t taken = 0; taken < std::min<int64_t>(spec_->top_k, most_); ++taken) {
    const Value best = op("ArgMax", {free}, {{"axis", -1}});
    chosen = op("Max",
                {chosen, op("Where", {op("Equal", {best, graph.integers(places)}), free, never})});
    free = op("Where", {op("Equal", {families, pick(families, best)}), never, free});
  }
  return op("Softmax", {chosen});
}

}  // namespace modex::onnx
