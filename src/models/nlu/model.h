#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "models/encoder/embeddings.h"
#include "models/encoder/layer.h"
#include "models/nlu/gated_experts.h"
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
};

/// The names of a branch's units.
std::string gate_unit_name(const Branch& branch);
std::string expert_unit_name(const Branch& branch, int expert);

/// An intent and slot model: a shared trunk, a router, and branches of experts and heads.
/// It declares its parameters in a registry, and knows nothing of ranks.
class NluModel {
 public:
  /// Called in the backward pass once a unit, and the replicated ones after it, have their
  /// gradients.
  using OnGradients = std::function<void(const Unit&)>;

  NluModel(const ModelSpec& spec, UnitRegistry& registry);

  const std::vector<Branch>& branches() const { return branches_; }
  bool has_router() const { return router_.has_value(); }
  bool has_gates() const { return has_gates_; }

  /// The shared layers: [tokens, width].
  at::Tensor trunk(const Pass& pass, const TokenBatch& batch,
                   const OnGradients& on_gradients = {}) const;
  /// [utterances, branches], from the trunk's output.
  at::Tensor router_logits(const Pass& pass, const at::Tensor& states,
                           const PackingPtr& packing) const;
  /// The expert layers, from the trunk's output: [routed tokens, width], in fp32. All ranks call
  /// it together.
  at::Tensor branch(const Pass& pass, const at::Tensor& states, const RoutedBatch& routed,
                    const ExpertAccess& access, const OnGradients& on_gradients = {}) const;

  // From the branch's output. Columns past a branch's own labels are minus infinity.
  /// [routes, most intents].
  at::Tensor intent_logits(const Pass& pass, const at::Tensor& states,
                           const RoutedBatch& routed) const;
  /// [words, most tags].
  at::Tensor slot_logits(const Pass& pass, const at::Tensor& states,
                         const RoutedBatch& routed) const;

 private:
  struct Level {
    const Unit* unit;
    Layer layer;
    /// A shared layer has one network, and no gate.
    ExpertLayer networks;
  };

  /// Returns each expert layer's gates.
  std::vector<std::vector<Linear>> add_gates(const ModelSpec& spec, UnitRegistry& registry) const;
  void add_branch(int index, const ModelSpec& spec, UnitRegistry& registry);

  const UnitRegistry* registry_;
  int64_t shared_layers_;
  bool has_gates_;
  int top_k_;
  std::vector<Branch> branches_;
  Embeddings embeddings_;
  std::deque<Level> levels_;
  std::optional<Linear> router_;
  std::vector<Linear> intent_heads_;
  std::vector<Linear> slot_heads_;
};

}  // namespace modex
