#include "models/nlu/experts.h"

#include "models/ops/gelu.h"

namespace modex {

at::Tensor ExpertRunner::operator()(const Pass& pass, const at::Tensor& x,
                                    const std::vector<FeedForward>& experts) {
  const InPhase phase(Phase::kExperts);
  pass.record([plan = exchange_](const at::Tensor& grad) { return plan->combine(grad); });
  const at::Tensor inner =
      gelu(pass, apply(pass, exchange_->dispatch(x), experts, &FeedForward::up));
  const at::Tensor output = apply(pass, inner, experts, &FeedForward::down);
  pass.record([plan = exchange_](const at::Tensor& grad) { return plan->dispatch(grad); });
  return exchange_->combine(output);
}

at::Tensor ExpertRunner::apply(const Pass& pass, const at::Tensor& x,
                               const std::vector<FeedForward>& experts, Linear FeedForward::* map) {
  std::vector<Linear> maps;
  std::vector<int64_t> rows_per_map;
  std::vector<LinearGroup> busy;
  for (const auto& [expert, rows] : exchange_->segments()) {
    maps.push_back(experts[expert].*map);
    rows_per_map.push_back(rows);
    if (rows > 0) busy.push_back({maps.back(), rows});
  }
  if (busy.size() < 2 || !can_stack(x, maps))
    return grouped_linear(pass, x, busy, (experts[0].*map).outputs());
  if (!stack_) stack_.emplace(rows_per_map, x.options());
  return stacked_linear(pass, x, maps, *stack_);
}

}  // namespace modex
