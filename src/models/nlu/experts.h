#pragma once

#include <optional>
#include <vector>

#include "models/encoders/layer.h"
#include "nn/stacked_linear.h"
#include "parallel/exchange.h"

namespace modex {

/// Takes one micro-batch's rows through its experts, wherever they are, layer after layer.
class ExpertRunner {
 public:
  /// `exchange` must outlive the backward pass.
  explicit ExpertRunner(const ExchangePlan& exchange) : exchange_(&exchange) {}

  /// x: [rows sorted by expert, width]. All ranks call it together.
  at::Tensor operator()(const Tape& tape, const at::Tensor& x,
                        const std::vector<FeedForward>& experts);

 private:
  at::Tensor apply(const Tape& tape, const at::Tensor& x, const std::vector<FeedForward>& experts,
                   Linear FeedForward::* map);

  const ExchangePlan* exchange_;
  std::optional<RowStack> stack_;
};

}  // namespace modex
