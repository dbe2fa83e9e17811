#include "models/nlu/model.h"

#include "core/error.h"
#include "core/files.h"
#include "models/encoders/expert_runner.h"
#include "nn/dropout.h"
#include "nn/ragged_linear.h"
#include "nn/rows.h"
#include "text/tags.h"

namespace modex {
namespace {

constexpr const char* kClassifierEmbeddings = "classifier.embeddings";
constexpr const char* kClassifierLayers = "classifier.layer.";

Unit& add_embeddings(const NluSpec& spec, UnitRegistry& registry) {
  const bool of_classifier = spec.is_classifier() && !spec.frozen_embeddings;
  return registry.add({.name = of_classifier ? kClassifierEmbeddings : "embeddings",
                       .trainable = !spec.frozen_embeddings,
                       .always_fp32 = true});
}

at::Tensor run_heads(const Tape& tape, const at::Tensor& x, const std::vector<Linear>& heads,
                     const std::vector<int64_t>& rows, bool x_learns) {
  std::vector<LinearGroup> groups;
  std::vector<RaggedGroup> ragged;
  // Were other branches to set the width, an update to one could change how the rest round.
  int64_t width = 1;
  for (size_t branch = 0; branch < heads.size(); ++branch) {
    if (rows[branch] == 0) continue;
    width = std::max(width, heads[branch].outputs());
    groups.push_back({heads[branch], rows[branch]});
    ragged.push_back({&heads[branch], rows[branch]});
  }
  // A GPU would take longer to launch a product for each head than to run it.
  if (!x.is_cpu() && groups.size() > 1) return ragged_linear(tape, x, ragged, width, x_learns);
  return linear(tape, x, maps_of(std::move(groups), x.size(1), width), x_learns);
}

}  // namespace

std::string heads_unit_name(const Branch& branch) {
  return "heads." + escape_file_name(branch.name);
}

std::string gate_unit_name(const Branch& branch) { return "gate." + escape_file_name(branch.name); }

std::string expert_unit_name(const Branch& branch, int expert) {
  return format_text("expert.{}.{}", escape_file_name(branch.name), expert);
}

bool is_of_classifier(const Unit& unit) { return unit.name.starts_with(NluSpec::kClassifier); }

Parameter::Storage storage_in_int8(const Unit& unit, const Parameter& parameter) {
  using enum Parameter::Storage;
  if (parameter.name == Embeddings::kWords) return kInt8Table;
  return parameter.shape.size() == 2 && !unit.always_fp32 ? kInt8Map : kFloat;
}

NluModel::NluModel(const NluSpec& spec, UnitRegistry& registry)
    : has_experts_(spec.has_experts()),
      has_gates_(!spec.gates.empty()),
      top_k_(spec.top_k),
      branches_(spec.branches()),
      embeddings_(add_embeddings(spec, registry), spec.encoder),
      trunk_(registry, embeddings_, spec.encoder, spec.shared_layers,
             spec.is_classifier() ? kClassifierLayers : "layer.", /*trainable=*/true) {
  if (!spec.whole_encoders) add_expert_layers(spec, registry);
  if (spec.heads_per_domain) router_.emplace(spec, registry);
  if (spec.is_classifier()) return;
  for (int index = 0; index < std::ssize(branches_); ++index) add_branch(index, spec, registry);
  if (spec.has_classifier()) add_classifier(spec, registry);
  if (spec.int8) registry.choose_storage(storage_in_int8);
}

void NluModel::add_expert_layers(const NluSpec& spec, UnitRegistry& registry) {
  // Before the expert layers, as a gate's gradient is whole only once they have all gone backward.
  gates_ = add_gates(spec, registry);
  for (int64_t number = 0; number < spec.expert_layers(); ++number)
    layers_.emplace_back(registry, embeddings_, spec.shared_layers + number, spec.expert_rank);
}

// It is trained as a model of its own, so here it is frozen.
void NluModel::add_classifier(const NluSpec& spec, UnitRegistry& registry) {
  if (!spec.frozen_embeddings) {
    classifier_embeddings_.emplace(
        registry.add({.name = kClassifierEmbeddings, .trainable = false, .always_fp32 = true}),
        spec.encoder);
  }
  classifier_.emplace(registry, classifier_embeddings_ ? *classifier_embeddings_ : embeddings_,
                      spec.encoder, spec.encoder.layers, kClassifierLayers, /*trainable=*/false);
}

std::vector<std::vector<Linear>> NluModel::add_gates(const NluSpec& spec,
                                                     UnitRegistry& registry) const {
  std::vector<std::vector<Linear>> gates(spec.expert_layers());
  for (int index = 0; index < std::ssize(branches_); ++index) {
    if (!branches_[index].has_gate()) continue;
    Unit& unit = registry.add({.name = gate_unit_name(branches_[index]),
                               .role = Unit::Role::kHead,
                               .branch = index,
                               .always_fp32 = true});
    for (int64_t number = 0; number < spec.expert_layers(); ++number) {
      gates[number].emplace_back(unit, format_text("layer.{}.gate", spec.shared_layers + number),
                                 spec.encoder.width, branches_[index].experts());
    }
  }
  return gates;
}

void NluModel::add_branch(int index, const NluSpec& spec, UnitRegistry& registry) {
  const EncoderShape& shape = spec.encoder;
  const Branch& labels = branches_[index];
  Unit& heads = registry.add({.name = heads_unit_name(labels),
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
    if (spec.whole_encoders) encoders_.add(expert, embeddings_);
    for (ExpertLayer& layer : layers_) layer.add_expert(expert);
  }
}

const Router& NluModel::router() const {
  if (!router_) throw Error("this model has no router");
  return *router_;
}

at::Tensor NluModel::router_logits(const Tape& tape, const at::Tensor& states,
                                   const PackingPtr& packing) const {
  const at::Tensor kept =
      dropout(tape, trunk_.readable(tape, states), packing, "router", at::kFloat);
  return router()(tape, mean_pool(tape, kept, packing));
}

at::Tensor NluModel::branch(const Tape& tape, const at::Tensor& states, const RoutedBatch& routed,
                            const ExpertAccess& access, const OnGradients& on_gradients) const {
  at::Tensor rows = select_rows(tape.if_needed(trunk_.learns()), states, routed.source_rows);
  if (!encoders_.empty())
    rows = encoders_(tape, rows, routed.packing, *access.plan, trunk_.learns());
  if (!layers_.empty()) rows = run_expert_layers(tape, rows, routed, access, on_gradients);
  const Tape top = tape.if_needed(learns_below_heads());
  return dropout(top, rows, routed.packing, "heads", at::kFloat);
}

at::Tensor NluModel::run_expert_layers(const Tape& tape, at::Tensor rows, const RoutedBatch& routed,
                                       const ExpertAccess& access,
                                       const OnGradients& on_gradients) const {
  const Mixture* mixture = access.mixture;
  std::optional<GatedExperts> gated;
  std::optional<ExpertRunner> by_domain;
  if (has_gates_) {
    gated.emplace(branches_, top_k_, std::ssize(layers_), *access.layout,
                  mixture != nullptr ? mixture->copies() : routed, access.training);
  } else {
    by_domain.emplace(*access.plan);
  }
  for (int64_t number = 0; number < std::ssize(layers_); ++number) {
    const auto router = [&](const Tape& inner, const at::Tensor& x,
                            const std::vector<FeedForward>& experts) {
      const at::Tensor copies = mixture != nullptr ? mixture->spread(x) : x;
      const at::Tensor y = gated ? (*gated)(inner, copies, number, gates_[number], experts)
                                 : by_domain.value()(inner, copies, experts);
      return mixture != nullptr ? mixture->blend(y) : y;
    };
    rows = layers_[number](tape, rows, routed.packing, router, number > 0 || trunk_.learns(),
                           on_gradients);
  }
  return rows;
}

at::Tensor NluModel::intent_logits(const Tape& tape, const at::Tensor& states,
                                   const RoutedBatch& routed) const {
  const at::Tensor pooled = mean_pool(tape.if_needed(learns_below_heads()), states, routed.packing);
  return run_heads(tape, pooled, intent_heads_, routed.route_counts, learns_below_heads());
}

at::Tensor NluModel::slot_logits(const Tape& tape, const at::Tensor& states,
                                 const RoutedBatch& routed) const {
  const Tape below = tape.if_needed(learns_below_heads());
  at::Tensor words = select_rows(below, states, routed.word_rows);
  // Words that share a piece each see its state rotated differently, so their tags can differ.
  if (routed.word_shifts.defined()) words = rotate_rows(below, words, routed.word_shifts);
  return run_heads(tape, words, slot_heads_, routed.word_counts, learns_below_heads());
}

}  // namespace modex
