#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "models/encoders/expert_layer.h"
#include "models/encoders/trunk.h"
#include "models/nlu/domain_encoders.h"
#include "models/nlu/gated_experts.h"
#include "models/nlu/mixture.h"
#include "models/nlu/router.h"
#include "models/nlu/routes.h"
#include "models/nlu/spec.h"
#include "parallel/exchange.h"

namespace modex {

/// How a micro-batch's rows reach their experts.
struct ExpertAccess {
  const Layout* layout = nullptr;
  /// For a model without gates. It must outlive the backward pass.
  const ExchangePlan* plan = nullptr;
  GateTraining training;
  /// With one, `plan` is that of its copies.
  const Mixture* mixture = nullptr;
};

/// The names of a branch's units.
std::string heads_unit_name(const Branch& branch);
std::string gate_unit_name(const Branch& branch);
std::string expert_unit_name(const Branch& branch, int expert);
/// Whether a unit is of a separate classifier's encoder.
bool is_of_classifier(const Unit& unit);
/// How a model with `NluSpec::int8` keeps a parameter. Heads, routers and gates stay exact.
Parameter::Storage storage_in_int8(const Unit& unit, const Parameter& parameter);

/// An intent and slot model: a shared trunk, a router, and branches of experts and heads.
/// It declares its parameters in a registry, and knows nothing of ranks.
class NluModel {
 public:
  NluModel(const NluSpec& spec, UnitRegistry& registry);
  NluModel(const NluModel&) = delete;
  NluModel& operator=(const NluModel&) = delete;
  ~NluModel() = default;

  const std::vector<Branch>& branches() const { return branches_; }
  bool has_router() const { return router_.has_value(); }
  const Router& router() const;
  bool router_learns() const { return router_ && router_->learns(); }
  bool has_gates() const { return has_gates_; }
  /// False for a classifier alone, which ends at its router.
  bool has_heads() const { return !intent_heads_.empty(); }

  const Linear& intent_head(int branch) const { return intent_heads_[branch]; }

  /// The shared layers.
  const Trunk& trunk() const { return trunk_; }
  /// The layers that the router reads: the separate classifier's, or the shared ones.
  const Trunk& router_trunk() const { return classifier_ ? *classifier_ : trunk_; }
  /// [utterances, the router's classes], from the output of those layers.
  at::Tensor router_logits(const Tape& tape, const at::Tensor& states,
                           const PackingPtr& packing) const;
  /// The expert layers, from the trunk's output: [routed tokens, width], in fp32. All ranks call
  /// it together.
  at::Tensor branch(const Tape& tape, const at::Tensor& states, const RoutedBatch& routed,
                    const ExpertAccess& access, const OnGradients& on_gradients = {}) const;

  // From the branch's output. Columns past a branch's own labels are minus infinity.
  /// [routes, most intents of the branches taken].
  at::Tensor intent_logits(const Tape& tape, const at::Tensor& states,
                           const RoutedBatch& routed) const;
  /// [words, most tags].
  at::Tensor slot_logits(const Tape& tape, const at::Tensor& states,
                         const RoutedBatch& routed) const;

 private:
  /// Returns each expert layer's gates.
  std::vector<std::vector<Linear>> add_gates(const NluSpec& spec, UnitRegistry& registry) const;
  void add_branch(int index, const NluSpec& spec, UnitRegistry& registry);

  void add_expert_layers(const NluSpec& spec, UnitRegistry& registry);
  void add_classifier(const NluSpec& spec, UnitRegistry& registry);
  at::Tensor run_expert_layers(const Tape& tape, at::Tensor rows, const RoutedBatch& routed,
                               const ExpertAccess& access, const OnGradients& on_gradients) const;
  /// Whether anything needs the gradient of the heads' input.
  bool learns_below_heads() const { return has_experts_ || trunk_.learns(); }

  bool has_experts_;
  bool has_gates_;
  int top_k_;
  std::vector<Branch> branches_;
  Embeddings embeddings_;
  Trunk trunk_;
  /// The layers that share their attention, and have experts for the rest.
  std::deque<ExpertLayer> layers_;
  /// By expert layer, and then for each branch that has a gate.
  std::vector<std::vector<Linear>> gates_;
  DomainEncoders encoders_;
  std::optional<Router> router_;
  /// Unless it reads the same frozen ones.
  std::optional<Embeddings> classifier_embeddings_;
  std::optional<Trunk> classifier_;
  std::vector<Linear> intent_heads_;
  std::vector<Linear> slot_heads_;
};

}  // namespace modex
