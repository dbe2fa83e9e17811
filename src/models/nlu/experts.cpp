#include "models/nlu/experts.h"

#include "nn/gelu.h"

namespace modex {

at::Tensor ExpertRunner::operator()(const Tape& tape, const at::Tensor& x,
                                    const std::vector<FeedForward>& experts) {
  const InPhase phase(Phase::kExperts);
  tape.record([plan = exchange_](const at::Tensor& grad) { return plan->combine(grad); });
  const at::Tensor inner =
      gelu(tape, apply(tape, exchange_->dispatch(x), experts, &FeedForward::up));
  const at::Tensor output = apply(tape, inner, experts, &FeedForward::down);
  tape.record([plan = exchange_](const at::Tensor& grad) { return plan->dispatch(grad); });
  return exchange_->combine(output);
}

at::Tensor ExpertRunner::apply(const Tape& tape, const at::Tensor& x,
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
    return grouped_linear(tape, x, busy, (experts[0].*map).outputs());
  if (!stack_) stack_.emplace(rows_per_map, x.options());
  return stacked_linear(tape, x, maps, *stack_);
}

}  // namespace modex
