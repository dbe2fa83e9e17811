#include "models/nlu/choices.h"

#include <ATen/ops/zeros.h>

#include <set>

#include "kernels/launch.h"

namespace modex {

GatedRows::GatedRows(const std::vector<Branch>& all, std::span<const int64_t> rows_per_branch,
                     int top_k, int64_t layers, at::Device device)
    : lone(top_k == 1) {
  std::vector<kernels::GatedBranch> table;
  std::vector<int32_t> of_row;
  std::vector<int32_t> of_expert;
  for (const Branch& branch : all) {
    const auto index = static_cast<int32_t>(table.size());
    const std::set distinct(branch.families.begin(), branch.families.end());
    const int per_row = std::min(top_k, static_cast<int>(distinct.size()));
    table.push_back({branch.first_expert, branch.experts(), per_row,
                     static_cast<int32_t>(of_row.size()), static_cast<int32_t>(copies)});
    of_row.insert(of_row.end(), rows_per_branch[index], index);
    of_expert.insert(of_expert.end(), branch.families.begin(), branch.families.end());
    columns = std::max<int64_t>(columns, branch.experts());
    copies += rows_per_branch[index] * per_row;
  }
  branches = {table, device};
  branch_of_row = to_tensor(of_row, device);
  families = to_tensor(of_expert, device);
  counts = at::zeros({layers, std::ssize(of_expert)}, families.options());
}

ExpertChoices::ExpertChoices(const GatedRows& rows, int64_t layer, const at::Tensor& logits,
                             const GateTraining& training)
    : rows_(rows),
      copies_(rows.copies, logits.device()),
      counts_(rows.counts[layer]),
      ends_(counts_.new_empty(counts_.sizes())) {
  at::Tensor loads;
  if (training.balance != nullptr) {
    loads = training.balance->loads(layer);
    tally_ = training.balance->tally(layer);
    shares_ = logits.new_empty(logits.sizes());
    logit_grads_ = logits.new_empty(logits.sizes());
  }
  const kernels::Launcher launch(logits.device());
  launch(kernels::Choose{on_device(0), launch.data<int32_t>(rows.families),
                         launch.data<float>(logits), rows.lone, launch.data<double>(loads),
                         training.weight, launch.data<double>(training.loss),
                         launch.data<float>(shares_), launch.data<float>(logit_grads_)},
         logits.size(0));
}

kernels::Choices ExpertChoices::on_device(int64_t width) const {
  return {rows_.branches.data(), rows_.branch_of_row.const_data_ptr<int32_t>(),
          rows_.columns,         width,
          copies_.data(),        counts_.data_ptr<int32_t>()};
}

at::Tensor ExpertChoices::scatter(const at::Tensor& x) const {
  const kernels::Launcher launch(x.device());
  at::Tensor sorted = x.new_empty({rows_.copies, x.size(1)});
  kernels::with_type(x, [&]<typename T>() {
    launch.warps(kernels::Scatter<T>{on_device(x.size(1)), x.size(0), launch.data<T>(x),
                                     launch.data<T>(sorted), launch.data<int32_t>(ends_),
                                     launch.data<double>(tally_)},
                 x.size(0) + rows_.branches.size());
  });
  return sorted;
}

at::Tensor ExpertChoices::add_up(const at::Tensor& sorted, bool weighted,
                                 const at::Tensor& sum) const {
  const kernels::Launcher launch(sorted.device());
  const int64_t width = sorted.size(1);
  at::Tensor out = sum.defined() ? sum : sorted.new_empty({rows_.branch_of_row.numel(), width});
  kernels::with_type(sorted, [&]<typename T>() {
    launch.warps(kernels::Gather<T>{on_device(width), launch.data<T>(sorted), weighted,
                                    sum.defined(), launch.data<T>(out)},
                 out.size(0), width);
  });
  return out;
}

at::Tensor ExpertChoices::gather_grads(const at::Tensor& grad, const at::Tensor& sorted) const {
  const kernels::Launcher launch(grad.device());
  at::Tensor grad_sorted = sorted.new_empty(sorted.sizes());
  kernels::with_type(grad, [&]<typename T>() {
    launch.warps(
        kernels::GatherBackward<T>{on_device(grad.size(1)), launch.data<T>(sorted),
                                   launch.data<float>(shares_), launch.data<T>(grad),
                                   launch.data<T>(grad_sorted), launch.data<float>(logit_grads_)},
        grad.size(0));
  });
  return grad_sorted;
}

}  // namespace modex
