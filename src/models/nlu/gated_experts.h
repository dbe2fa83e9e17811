#pragma once

#include <vector>

#include "models/encoders/layer.h"
#include "models/nlu/choices.h"
#include "models/nlu/routes.h"
#include "parallel/layout.h"

namespace modex {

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
  GatedExperts(const std::vector<Branch>& branches, int top_k, int64_t layers, const Layout& layout,
               const RoutedBatch& routed, GateTraining training);

  /// x: [rows sorted by branch, width]. All ranks call it together, once for each layer. The host
  /// waits for the experts' counts only if it needs them, to size an exchange or separate products.
  at::Tensor operator()(const Tape& tape, const at::Tensor& x, const ExpertLayer& layer) const;

 private:
  at::Tensor logits_of(const Tape& tape, const at::Tensor& x, const ExpertLayer& layer) const;
  at::Tensor run_copies(const Tape& tape, const at::Tensor& copies, const ExpertChoices& choices,
                        const std::vector<FeedForward>& experts) const;

  const std::vector<Branch>* branches_;
  const Layout* layout_;
  std::vector<int64_t> rows_per_branch_;
  GatedRows rows_;
  GateTraining training_;
};

}  // namespace modex
