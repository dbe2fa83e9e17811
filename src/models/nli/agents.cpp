#include "models/nli/agents.h"

#include <ATen/ops/cat.h>

#include "core/format.h"
#include "kernels/tensors.h"

namespace modex {

Agents::Agents(const UnitBuilder& builder, const NliSpec& spec)
    : rule_(spec.routing.learner),
      actions_(spec.routing.actions()),
      agents_(spec.routing.clusters),
      depths_(spec.routing.depth),
      single_(spec.routing.policy == PolicyKind::kSingle),
      first_rows_(1) {
  const int64_t policies = single_ ? 1 : depths_;
  if (spec.routing.storage != PolicyStorage::kTable) {
    for (int depth = 0; depth < policies; ++depth) {
      networks_.emplace_back(builder, format_text("agents.{}", depth),
                             spec.routing.width + (single_ ? depths_ : 0), 0,
                             agents_ * (actions_ + 1), Perceptron::kQuietGain);
    }
    return;
  }
  // A rule that bootstraps learns nothing unless the next state depends on the action.
  for (int64_t depth = 0, rows = 1; depth < policies; ++depth) {
    first_rows_.push_back(first_rows_.back() + rows);
    if (bootstraps(rule_)) rows *= actions_;
  }
  builder.unit->trainable = false;
  builder.unit->refitted = true;
  table_ = builder.tensor("agents.table", {agents_, first_rows_.back(), actions_ + 1}, 0);
}

template <typename Change>
void Agents::change_table(Change change) const {
  if (are_networks()) return;
  const at::Tensor host = table_->value.cpu();
  change(PolicyTable{rule_, actions_, floats_of(host)});
  if (!table_->value.is_cpu()) table_->value.copy_(host);
}

void Agents::initialize_table(uint64_t seed) const {
  change_table([&](PolicyTable table) { table.initialize(Random(seed).fork(table_->name)); });
}

void Agents::update_table(std::span<const int64_t> table_sums, double rate) const {
  change_table([&](PolicyTable table) { table.descend(table_sums, rate); });
}

int64_t Agents::row_of(size_t example, std::span<const Decisions> earlier) const {
  if (single_) return 0;
  int64_t history = 0;
  if (bootstraps(rule_)) {
    for (const Decisions& layer : earlier)
      history = (history * actions_) + std::max(layer.chosen[example], 0);
  }
  return first_rows_[earlier.size()] + history;
}

Decisions Agents::score(std::span<const int32_t> clusters, std::span<const Decisions> earlier,
                        const at::Tensor& activations, Trace& trace) const {
  const auto examples = std::ssize(clusters);
  for (int64_t i = 0; i < examples; ++i) {
    trace.states.push_back(are_networks()
                               ? (i * agents_) + clusters[i]
                               : (clusters[i] * first_rows_.back()) + row_of(i, earlier));
  }
  if (!are_networks()) {
    const at::Tensor host = table_->value.cpu();
    return PolicyTable{rule_, actions_, floats_of(host)}.look_up(trace.states);
  }
  at::Tensor input = activations;
  if (single_) {
    const at::Tensor depth = activations.new_zeros({examples, depths_});
    depth.select(1, std::ssize(earlier)).fill_(1);
    input = at::cat({activations, depth}, 1);
  }
  const at::Tensor of_all = networks_[single_ ? 0 : earlier.size()](trace.tape, input, false);
  return {rule_, actions_,
          floats_on_host(gather_rows(of_all.view({-1, actions_ + 1}), trace.states))};
}

void Agents::learn(const Decisions& decisions, const Trace& trace, double weight,
                   std::span<int64_t> table_sums) const {
  if (!are_networks()) return PolicyTable::add_statistics(decisions, trace.states, table_sums);
  const auto examples = std::ssize(trace.states);
  const at::Device device = networks_[0].output.weight->value.device();
  const at::Tensor grads =
      to_tensor(decisions.grads, device).view({examples, actions_ + 1}).mul_(weight);
  trace.tape.backward(
      sum_rows(examples * agents_, trace.states, grads).view({examples, agents_ * (actions_ + 1)}));
}

}  // namespace modex
