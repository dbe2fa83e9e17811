#pragma once

#include <vector>

#include "models/encoders/layer.h"
#include "models/nlu/balance.h"
#include "models/nlu/routes.h"
#include "parallel/layout.h"

namespace modex {

/// What training adds to the gates.
struct GateTraining {
  GateBalance* balance = nullptr;
  /// Of one token's balance loss in one layer.
  double weight = 0;
  /// An fp64 scalar that the loss is added to.
  at::Tensor loss;
};

/// One expert layer's parameters.
struct ExpertLayer {
  /// Counting from the first expert layer.
  int64_t number = 0;
  /// One for each branch that has a gate.
  std::vector<Linear> gates;
  std::vector<FeedForward> experts;
};

/// Takes one micro-batch's rows through the experts that their gates choose, layer after layer.
class GatedExperts {
 public:
  GatedExperts(const std::vector<Branch>& branches, int top_k, const Layout& layout,
               const RoutedBatch& routed, GateTraining training);

  /// x: [rows sorted by branch, width]. All ranks call it together, and wait for their devices.
  at::Tensor operator()(const Tape& tape, const at::Tensor& x, const ExpertLayer& layer) const;

 private:
  /// [gated rows, columns], in fp32. Columns past a branch's own experts are minus infinity.
  at::Tensor logits_of(const Tape& tape, const at::Tensor& x, const ExpertLayer& layer) const;
  /// Adds a layer's balance loss, and returns its gradient for the logits.
  at::Tensor add_balance_loss(const at::Tensor& probabilities, int64_t layer) const;

  const std::vector<Branch>* branches_;
  int top_k_;
  const Layout* layout_;
  std::vector<int64_t> rows_per_branch_;
  GateTraining training_;
  int64_t columns_ = 0;
  at::Tensor gated_rows_;   // [gated rows] int64
  at::Tensor gate_of_row_;  // [gated rows] int64
};

}  // namespace modex
