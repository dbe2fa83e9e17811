#include "models/nlu/gated_experts.h"

#include "models/encoders/expert_runner.h"
#include "nn/ragged_linear.h"
#include "nn/stacked_linear.h"

namespace modex {

GatedExperts::GatedExperts(const std::vector<Branch>& branches, int top_k, int64_t layers,
                           const Layout& layout, const RoutedBatch& routed, GateTraining training)
    : branches_(&branches),
      layout_(&layout),
      rows_per_branch_(routed.token_counts),
      rows_(branches, rows_per_branch_, top_k, layers, routed.source_rows.device()),
      training_(std::move(training)) {}

at::Tensor GatedExperts::operator()(const Tape& tape, const at::Tensor& x, int64_t layer,
                                    const std::vector<Linear>& gates,
                                    const std::vector<FeedForward>& experts) const {
  const InPhase phase(Phase::kExperts);
  const Tape gating = tape.fork();
  const Tape running = tape.fork();
  const ExpertChoices choices(rows_, layer, logits_of(gating, x, gates), training_);
  const at::Tensor copies = run_copies(running, choices.scatter(x), choices, experts);
  tape.record_adding([=](const at::Tensor& grad, const at::Tensor& sum) {
    const at::Tensor grad_x =
        choices.scatter_grads(running.backward(choices.gather_grads(grad, copies)), sum);
    return gating.backward(choices.logit_grads(), grad_x);
  });
  return choices.gather(copies);
}

at::Tensor GatedExperts::logits_of(const Tape& tape, const at::Tensor& x,
                                   const std::vector<Linear>& gates) const {
  std::vector<RaggedGroup> groups;
  groups.reserve(branches_->size());
  const Linear* gate = gates.data();
  for (size_t index = 0; index < branches_->size(); ++index)
    groups.push_back({(*branches_)[index].has_gate() ? gate++ : nullptr, rows_per_branch_[index]});
  return ragged_linear(tape, x, groups, rows_.columns);
}

at::Tensor GatedExperts::run_copies(const Tape& tape, const at::Tensor& copies,
                                    const ExpertChoices& choices,
                                    const std::vector<FeedForward>& experts) const {
  std::vector<Linear> ups = each_map(experts, &FeedForward::up);
  if (layout_->group().size() == 1 && can_stack(copies, ups)) {
    return feed_forward(tape, copies, stacked_maps(std::move(ups), choices.ends()),
                        stacked_maps(each_map(experts, &FeedForward::down), choices.ends()));
  }
  layout_->group().drain();
  const at::Tensor counts = choices.counts().cpu().to(at::kLong);
  return run_experts(tape, copies, {counts.const_data_ptr<int64_t>(), experts.size()}, experts,
                     *layout_);
}

}  // namespace modex
