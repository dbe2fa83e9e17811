#pragma once

#include <vector>

#include "models/encoders/layer.h"
#include "models/nlu/choices.h"
#include "models/nlu/routes.h"
#include "parallel/layout.h"

namespace modex {

/// Takes one micro-batch's rows through the experts that their gates choose, layer after layer.
class GatedExperts {
 public:
  GatedExperts(const std::vector<Branch>& branches, int top_k, int64_t layers, const Layout& layout,
               const RoutedBatch& routed, GateTraining training);

  /// x: [rows sorted by branch, width]. All ranks call it together, once for each layer. The host
  /// waits for the experts' counts only if it needs them, to size an exchange or separate products.
  /// `layer` counts from the first expert layer, and `gates` has one for each branch that has a
  /// gate.
  at::Tensor operator()(const Tape& tape, const at::Tensor& x, int64_t layer,
                        const std::vector<Linear>& gates,
                        const std::vector<FeedForward>& experts) const;

 private:
  at::Tensor logits_of(const Tape& tape, const at::Tensor& x,
                       const std::vector<Linear>& gates) const;
  at::Tensor run_copies(const Tape& tape, const at::Tensor& copies, const ExpertChoices& choices,
                        const std::vector<FeedForward>& experts) const;

  const std::vector<Branch>* branches_;
  const Layout* layout_;
  std::vector<int64_t> rows_per_branch_;
  GatedRows rows_;
  GateTraining training_;
};

}  // namespace modex
