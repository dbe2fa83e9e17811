#pragma once

#include <vector>

#include "models/encoders/layer.h"
#include "parallel/exchange.h"

namespace modex {

/// One map of each of the experts.
std::vector<Linear> each_map(const std::vector<FeedForward>& experts, Linear FeedForward::* map);

/// Takes one micro-batch's rows through its experts, wherever they are, layer after layer.
class ExpertRunner {
 public:
  /// `exchange` must outlive the backward pass.
  explicit ExpertRunner(const ExchangePlan& exchange) : exchange_(&exchange) {}

  /// x: [rows sorted by expert, width]. All ranks call it together.
  at::Tensor operator()(const Tape& tape, const at::Tensor& x,
                        const std::vector<FeedForward>& experts);

 private:
  MapsPtr maps_here(const at::Tensor& x, const std::vector<FeedForward>& experts,
                    Linear FeedForward::* map);

  const ExchangePlan* exchange_;
  /// Where each expert's rows end, once a grouped product has needed it.
  at::Tensor ends_;
};

/// The same for one layer's routes, which only this rank knows: x has so many rows for each expert.
at::Tensor run_experts(const Tape& tape, const at::Tensor& x, std::span<const int64_t> rows,
                       const std::vector<FeedForward>& experts, const Layout& layout);

}  // namespace modex
