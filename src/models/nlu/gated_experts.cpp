#include "models/nlu/gated_experts.h"

#include <ATen/ops/cat.h>

#include <limits>
#include <memory>

#include "kernels/tensors.h"
#include "models/nlu/choices.h"
#include "models/nlu/experts.h"
#include "nn/rows.h"

namespace modex {
namespace {

/// A matrix like `like` that has `values` in `cells`, and `rest` elsewhere.
at::Tensor scatter_cells(const at::Tensor& like, const at::Tensor& cells, const at::Tensor& values,
                         float rest) {
  return like.new_full({like.numel() + 1}, rest)
      .scatter_(0, cells, values)
      .narrow(0, 0, like.numel())
      .view(like.sizes());
}

/// The numbers in `cells`, with 1 for the cell past the last.
at::Tensor gather_cells(const at::Tensor& matrix, const at::Tensor& cells) {
  return at::cat({matrix.flatten(), matrix.new_ones({1})}).gather(0, cells);
}

/// How a row's chosen experts are weighted. The weights add up to 1, so equal experts act as one.
class GateMixture {
 public:
  GateMixture(const at::Tensor& logits, at::Tensor probabilities, at::Tensor cells, int top_k)
      : cells_(std::move(cells)), shares_(std::move(probabilities)) {
    // A lone weight is always 1. It takes the gradient of the choice's log-probability instead.
    if (top_k == 1) return;
    shares_ = scatter_cells(logits, cells_, gather_cells(logits, cells_),
                            -std::numeric_limits<float>::infinity())
                  .softmax(1);
    weights_ = gather_cells(shares_, cells_).unsqueeze(1);
  }

  at::Tensor weighted(const at::Tensor& copies) const {
    return weights_.defined() ? copies.mul(weights_).to(copies.scalar_type()) : copies;
  }

  /// From the weighted copies and their gradient.
  at::Tensor logit_grads(const at::Tensor& copies, const at::Tensor& grad) const {
    const at::Tensor pulls =
        scatter_cells(shares_, cells_, grad.mul(copies).sum(1, false, at::kFloat), 0);
    return pulls.sub(shares_.mul(pulls.sum(1, true)));
  }

 private:
  at::Tensor cells_;
  at::Tensor shares_;
  at::Tensor weights_;
};

}  // namespace

GatedExperts::GatedExperts(const std::vector<Branch>& branches, int top_k, const Layout& layout,
                           const RoutedBatch& routed, GateTraining training)
    : branches_(&branches),
      top_k_(top_k),
      layout_(&layout),
      rows_per_branch_(routed.token_counts),
      training_(std::move(training)) {
  std::vector<int64_t> rows;
  std::vector<int64_t> gates;
  int64_t first_row = 0;
  int64_t gate = 0;
  for (size_t index = 0; index < branches.size(); first_row += rows_per_branch_[index++]) {
    if (!branches[index].has_gate()) continue;
    columns_ = std::max<int64_t>(columns_, branches[index].experts());
    for (int64_t row = 0; row < rows_per_branch_[index]; ++row) rows.push_back(first_row + row);
    gates.resize(rows.size(), gate++);
  }
  gated_rows_ = to_tensor(rows, routed.source_rows.device());
  gate_of_row_ = to_tensor(gates, routed.source_rows.device());
}

at::Tensor GatedExperts::operator()(const Tape& tape, const at::Tensor& x,
                                    const ExpertLayer& layer) const {
  const InPhase phase(Phase::kExperts);
  const Tape gating = tape.fork();
  const at::Tensor logits = logits_of(gating, x, layer);
  layout_->group().drain();
  const at::Tensor host_logits = logits.cpu();
  const ExpertChoices choices(*branches_, rows_per_branch_, floats_of(host_logits), columns_,
                              top_k_);
  const auto plan = std::make_shared<const ExchangePlan>(
      ExchangePlan::negotiate(*layout_, choices.rows_per_expert, x.device()));

  const at::Tensor rows = to_tensor(choices.rows, x.device());
  const at::Tensor probabilities = logits.softmax(1);
  const GateMixture mixture(logits, probabilities, to_tensor(choices.cells, x.device()), top_k_);
  const Tape running = tape.fork();
  const at::Tensor copies =
      mixture.weighted(ExpertRunner(*plan)(running, select_rows(running, x, rows), layer.experts));

  if (training_.balance != nullptr) {
    training_.balance->count(layer.number, choices.rows_per_expert);
    // It holds the plan for the steps of `running`.
    tape.record([=, kept = plan, balancing = add_balance_loss(probabilities, layer.number)](
                    const at::Tensor& grad) -> at::Tensor {
      const at::Tensor grad_copies = grad.index_select(0, rows);
      return running.backward(mixture.weighted(grad_copies))
          .add_(gating.backward(mixture.logit_grads(copies, grad_copies).add_(balancing)));
    });
  }
  return x.new_zeros(x.sizes()).index_add_(0, rows, copies);
}

at::Tensor GatedExperts::logits_of(const Tape& tape, const at::Tensor& x,
                                   const ExpertLayer& layer) const {
  std::vector<LinearGroup> groups;
  auto gate = layer.gates.begin();
  for (size_t index = 0; index < branches_->size(); ++index) {
    if (!(*branches_)[index].has_gate()) continue;
    if (rows_per_branch_[index] > 0) groups.push_back({*gate, rows_per_branch_[index]});
    ++gate;
  }
  return grouped_linear(tape, convert(tape, select_rows(tape, x, gated_rows_), at::kFloat), groups,
                        columns_);
}

// A token's loss is the relative load that it expects to meet, less the 1 of an even spread.
at::Tensor GatedExperts::add_balance_loss(const at::Tensor& probabilities, int64_t layer) const {
  std::vector<float> table;
  for (const Branch& branch : *branches_) {
    if (!branch.has_gate()) continue;
    const std::vector<float> loads = training_.balance->relative_loads(layer, branch);
    table.insert(table.end(), loads.begin(), loads.end());
    table.resize(table.size() + columns_ - loads.size(), 0);
  }
  const at::Tensor loads =
      to_tensor(table, probabilities.device()).view({-1, columns_}).index_select(0, gate_of_row_);
  const at::Tensor expected = probabilities.mul(loads).sum(1, true);
  training_.loss.add_(expected.sub(1).sum(at::kDouble), training_.weight);
  return loads.sub(expected).mul_(probabilities).mul_(training_.weight);
}

}  // namespace modex
