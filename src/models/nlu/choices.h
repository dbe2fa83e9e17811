#pragma once

#include <span>
#include <vector>

#include "kernels/gates.h"
#include "kernels/tensors.h"
#include "models/nlu/balance.h"

namespace modex {

/// What training adds to the gates.
struct GateTraining {
  GateBalance* balance = nullptr;
  /// Of one token's balance loss in one layer.
  double weight = 0;
  /// An fp64 scalar that the loss is added to.
  at::Tensor loss;
};

/// What is the same in every layer about rows that are sorted by branch.
struct GatedRows {
  GatedRows(const std::vector<Branch>& all, std::span<const int64_t> rows_per_branch, int top_k,
            int64_t layers, at::Device device);

  bool lone;
  /// The most experts of a branch.
  int64_t columns = 1;
  int64_t copies = 0;
  DeviceTable<kernels::GatedBranch> branches;
  at::Tensor branch_of_row;  // [rows] int32
  at::Tensor families;       // [experts] int32
  at::Tensor counts;         // [layers, experts] int32: zeros, until a layer has chosen
};

/// Which experts one layer's rows go to, chosen on their device. A row has a copy for each.
class ExpertChoices {
 public:
  /// `logits` is [rows, columns].
  ExpertChoices(const GatedRows& rows, int64_t layer, const at::Tensor& logits,
                const GateTraining& training);

  /// The copies of x, sorted by expert. It also fills `ends`.
  at::Tensor scatter(const at::Tensor& x) const;
  /// The weighted sum of each row's copies.
  at::Tensor gather(const at::Tensor& sorted) const { return add_up(sorted, true, {}); }

  /// It also completes `logit_grads`.
  at::Tensor gather_grads(const at::Tensor& grad, const at::Tensor& sorted) const;
  at::Tensor scatter_grads(const at::Tensor& grad, const at::Tensor& sum) const {
    return add_up(grad, false, sum);
  }

  // [experts] int32.
  const at::Tensor& counts() const { return counts_; }
  const at::Tensor& ends() const { return ends_; }
  const at::Tensor& logit_grads() const { return logit_grads_; }

 private:
  kernels::Choices on_device(int64_t width) const;
  at::Tensor add_up(const at::Tensor& sorted, bool weighted, const at::Tensor& sum) const;

  GatedRows rows_;
  DeviceTable<kernels::Copy> copies_;
  at::Tensor counts_;
  at::Tensor ends_;
  // Training's.
  at::Tensor tally_;
  at::Tensor shares_;
  at::Tensor logit_grads_;
};

}  // namespace modex
