#include "models/encoders/expert_runner.h"

#include <memory>

#include "kernels/tensors.h"
#include "nn/stacked_linear.h"

namespace modex {

std::vector<Linear> each_map(const std::vector<FeedForward>& experts, Linear FeedForward::* map) {
  std::vector<Linear> maps;
  maps.reserve(experts.size());
  for (const FeedForward& expert : experts) maps.push_back(expert.*map);
  return maps;
}

at::Tensor ExpertRunner::operator()(const Tape& tape, const at::Tensor& x,
                                    const std::vector<FeedForward>& experts) {
  const InPhase phase(Phase::kExperts);
  const auto run = [&](const at::Tensor& rows) {
    return feed_forward(tape, rows, maps_here(rows, experts, &FeedForward::up),
                        maps_here(rows, experts, &FeedForward::down));
  };
  if (exchange_->moves_nothing()) return run(x);
  tape.record([plan = exchange_](const at::Tensor& grad) { return plan->combine(grad); });
  const at::Tensor output = run(exchange_->dispatch(x));
  tape.record([plan = exchange_](const at::Tensor& grad) { return plan->dispatch(grad); });
  return exchange_->combine(output);
}

MapsPtr ExpertRunner::maps_here(const at::Tensor& x, const std::vector<FeedForward>& experts,
                                Linear FeedForward::* map) {
  std::vector<Linear> maps;
  std::vector<int32_t> ends;
  std::vector<LinearGroup> busy;
  for (const auto& [expert, rows] : exchange_->segments()) {
    maps.push_back(experts[expert].*map);
    ends.push_back(static_cast<int32_t>(rows) + (ends.empty() ? 0 : ends.back()));
    if (rows > 0) busy.push_back({maps.back(), rows});
  }
  if (busy.size() < 2 || !can_stack(x, maps)) {
    const Linear& any = experts[0].*map;
    return maps_of(std::move(busy), any.inputs(), any.outputs());
  }
  if (!ends_.defined()) ends_ = to_tensor(ends, x.device());
  return stacked_maps(std::move(maps), ends_);
}

at::Tensor run_experts(const Tape& tape, const at::Tensor& x, std::span<const int64_t> rows,
                       const std::vector<FeedForward>& experts, const Layout& layout) {
  const auto plan =
      std::make_shared<const ExchangePlan>(ExchangePlan::negotiate(layout, rows, x.device()));
  // It holds the plan for the steps that follow.
  tape.record([plan](const at::Tensor& grad) { return grad; });
  return ExpertRunner(*plan)(tape, x, experts);
}

}  // namespace modex
