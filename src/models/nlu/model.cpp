#include "models/nlu/model.h"

#include "core/error.h"
#include "core/files.h"
#include "models/nlu/experts.h"
#include "models/ops/dropout.h"
#include "models/ops/rows.h"
#include "text/tags.h"

namespace modex {
namespace {

void report_gradients(const Pass& pass, const Unit* unit,
                      const NluModel::OnGradients& on_gradients) {
  if (!on_gradients) return;
  pass.record([unit, on_gradients](const at::Tensor& grad) {
    on_gradients(*unit);
    return grad;
  });
}

at::Tensor run_heads(const Pass& pass, const at::Tensor& x, const std::vector<Linear>& heads,
                     const std::vector<int64_t>& rows) {
  std::vector<LinearGroup> groups;
  int64_t width = 0;
  for (size_t branch = 0; branch < heads.size(); ++branch) {
    width = std::max(width, heads[branch].outputs());
    if (rows[branch] > 0) groups.push_back({heads[branch], rows[branch]});
  }
  return grouped_linear(pass, x, groups, width);
}

}  // namespace

std::string gate_unit_name(const Branch& branch) { return "gate." + escape_file_name(branch.name); }

std::string expert_unit_name(const Branch& branch, int expert) {
  return std::format("expert.{}.{}", escape_file_name(branch.name), expert);
}

NluModel::NluModel(const ModelSpec& spec, UnitRegistry& registry)
    : registry_(&registry),
      shared_layers_(spec.shared_layers),
      has_gates_(!spec.gates.empty()),
      top_k_(spec.top_k),
      branches_(spec.branches()),
      embeddings_(
          registry.add(
              {.name = "embeddings", .trainable = !spec.frozen_embeddings, .always_fp32 = true}),
          spec.encoder) {
  const EncoderShape& shape = spec.encoder;
  const auto add_level = [&](int64_t layer) -> Unit& {
    Unit& unit = registry.add({.name = std::format("layer.{}", layer)});
    levels_.push_back({&unit, Layer(unit, layer, shape), {}});
    return unit;
  };
  for (int64_t layer = 0; layer < shared_layers_; ++layer) {
    Unit& unit = add_level(layer);
    levels_.back().networks.experts.emplace_back(unit, layer, shape);
  }
  // Before the expert layers, as a gate's gradient is whole only once they have all gone backward.
  const std::vector<std::vector<Linear>> gates = add_gates(spec, registry);
  for (int64_t number = 0; number < spec.expert_layers(); ++number) {
    add_level(shared_layers_ + number);
    levels_.back().networks = {number, gates[number]};
  }
  if (spec.heads_per_domain) {
    router_.emplace(
        registry.add({.name = "router", .role = Unit::Role::kHead, .always_fp32 = true}), "router",
        shape.width, std::ssize(branches_));
  }
  for (int index = 0; index < std::ssize(branches_); ++index) add_branch(index, spec, registry);
}

std::vector<std::vector<Linear>> NluModel::add_gates(const ModelSpec& spec,
                                                     UnitRegistry& registry) const {
  std::vector<std::vector<Linear>> gates(spec.expert_layers());
  for (int index = 0; index < std::ssize(branches_); ++index) {
    if (!branches_[index].has_gate()) continue;
    Unit& unit = registry.add({.name = gate_unit_name(branches_[index]),
                               .role = Unit::Role::kHead,
                               .branch = index,
                               .always_fp32 = true});
    for (int64_t number = 0; number < spec.expert_layers(); ++number) {
      gates[number].emplace_back(unit, std::format("layer.{}.gate", shared_layers_ + number),
                                 spec.encoder.width, branches_[index].experts());
    }
  }
  return gates;
}

void NluModel::add_branch(int index, const ModelSpec& spec, UnitRegistry& registry) {
  const EncoderShape& shape = spec.encoder;
  const Branch& labels = branches_[index];
  Unit& heads = registry.add({.name = "heads." + escape_file_name(labels.name),
                              .role = Unit::Role::kHead,
                              .branch = index,
                              .always_fp32 = true});
  intent_heads_.emplace_back(heads, "intent", shape.width,
                             labels.intents.size() + (spec.out_of_domain_label ? 1 : 0));
  slot_heads_.emplace_back(heads, "slots", shape.width, tag_count(labels.slots.size()));
  for (int number = 0; spec.has_experts() && number < labels.experts(); ++number) {
    Unit& expert = registry.add({.name = expert_unit_name(labels, number),
                                 .role = Unit::Role::kExpert,
                                 .branch = index,
                                 .expert_number = labels.first_expert + number});
    for (int64_t layer = shared_layers_; layer < shape.layers; ++layer)
      levels_[layer].networks.experts.emplace_back(expert, layer, shape);
  }
}

at::Tensor NluModel::trunk(const Pass& pass, const TokenBatch& batch,
                           const OnGradients& on_gradients) const {
  at::Tensor states = embeddings_(pass, batch, registry_->precision());
  for (int64_t layer = 0; layer < shared_layers_; ++layer) {
    const Level& level = levels_[layer];
    report_gradients(pass, level.unit, on_gradients);
    states = level.layer(pass, states, batch.packing, level.networks.experts[0],
                         layer > 0 || embeddings_.learns());
  }
  return states;
}

at::Tensor NluModel::router_logits(const Pass& pass, const at::Tensor& states,
                                   const PackingPtr& packing) const {
  if (!router_) throw Error("this model has no router");
  const at::Tensor kept = convert(pass, dropout(pass, states, packing, "router"), at::kFloat);
  return (*router_)(pass, mean_pool(pass, kept, packing));
}

at::Tensor NluModel::branch(const Pass& pass, const at::Tensor& states, const RoutedBatch& routed,
                            const ExpertAccess& access, const OnGradients& on_gradients) const {
  std::function<at::Tensor(const Pass&, const at::Tensor&, const ExpertLayer&)> run_experts;
  if (has_gates_) {
    run_experts = GatedExperts(branches_, top_k_, *access.layout, routed, access.training);
  } else {
    run_experts = [runner = ExpertRunner(*access.plan)](const Pass& inner, const at::Tensor& x,
                                                        const ExpertLayer& layer) mutable {
      return runner(inner, x, layer.experts);
    };
  }
  at::Tensor rows = select_rows(pass, states, routed.source_rows);
  for (size_t layer = shared_layers_; layer < levels_.size(); ++layer) {
    const Level& level = levels_[layer];
    report_gradients(pass, level.unit, on_gradients);
    rows = level.layer(pass, rows, routed.packing, [&](const Pass& inner, const at::Tensor& x) {
      return run_experts(inner, x, level.networks);
    });
  }
  return convert(pass, dropout(pass, rows, routed.packing, "heads"), at::kFloat);
}

at::Tensor NluModel::intent_logits(const Pass& pass, const at::Tensor& states,
                                   const RoutedBatch& routed) const {
  return run_heads(pass, mean_pool(pass, states, routed.packing), intent_heads_,
                   routed.route_counts);
}

at::Tensor NluModel::slot_logits(const Pass& pass, const at::Tensor& states,
                                 const RoutedBatch& routed) const {
  at::Tensor words = select_rows(pass, states, routed.word_rows);
  // Words that share a piece each see its state rotated differently, so their tags can differ.
  if (routed.word_shifts.defined()) words = rotate_rows(pass, words, routed.word_shifts);
  return run_heads(pass, words, slot_heads_, routed.word_counts);
}

}  // namespace modex
