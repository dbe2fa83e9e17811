#include "train/nlu/softmax_regression.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/linalg_inv.h>

#include "kernels/gemm.h"
#include "kernels/tensors.h"

namespace modex {
namespace {

constexpr int kRegressionSteps = 200;
constexpr int kStepsPerAnchor = 50;
constexpr double kFixedPull = 1e-3;
/// Logistic regression's usual C, for inputs whose variances add up to 1.
constexpr double kInversePenalty = 50;

/// Few enough rows for their logits to stay in a CPU's cache.
struct RowBlock {
  at::Tensor inputs;   // [rows, width + 1]; the last column is for the bias
  at::Tensor weights;  // [rows, 1]
  at::Tensor columns;  // [rows, 1] int64: the label's place among the free classes, or their count
  at::Tensor fixed;    // [rows, 1]: the other classes' logits as one. Undefined if all are free
};
using RowBlocks = std::vector<RowBlock>;

/// The rows of each mini-batch. The first list holds those that every step takes: all of them if
/// the classes are few, and else the heavy ones, which would make a mini-batch unlike the others.
std::vector<std::vector<int64_t>> assign_rows(const SoftmaxRegression& problem, Channel& channel) {
  int64_t total = std::ssize(problem.keys);
  channel.sum({&total, 1}, "the router's rows");
  const size_t count = problem.free.size() / problem.classes_per_batch;
  // Fewer rows than a mini-batch has can weigh more than this.
  const double heavy = static_cast<double>(count) / static_cast<double>(total);
  std::vector<std::vector<int64_t>> members(count > 1 ? 1 + count : 1);
  for (int64_t row = 0; row < std::ssize(problem.keys); ++row) {
    const bool always = count <= 1 || problem.weights[row] > heavy;
    members[always ? 0 : 1 + (problem.keys[row] % count)].push_back(row);
  }
  return members;
}

/// One entry for each list of `members`. `start` is [classes, width + 1].
std::vector<RowBlocks> split_rows(const SoftmaxRegression& problem,
                                  const std::vector<std::vector<int64_t>>& members,
                                  const at::Tensor& start) {
  constexpr int64_t kLogitsPerBlock = int64_t{1} << 18;
  const at::Device device = start.device();
  const int64_t free = std::ssize(problem.free);
  std::vector<int64_t> column_of(start.size(0), free);
  for (int64_t column = 0; column < free; ++column) column_of[problem.free[column]] = column;
  std::vector<int64_t> others;
  for (int64_t label = 0; label < start.size(0); ++label) {
    if (column_of[label] == free) others.push_back(label);
  }
  const at::Tensor fixed = start.index_select(0, to_tensor(others, device));
  const at::Tensor columns =
      to_tensor(column_of, device).index_select(0, to_tensor(problem.labels, device));
  const at::Tensor weights = to_tensor(problem.weights, device);

  std::vector<RowBlocks> batches;
  for (const std::vector<int64_t>& member : members) {
    RowBlocks& blocks = batches.emplace_back();
    if (member.empty()) continue;
    for (const at::Tensor& rows :
         to_tensor(member, device).split((kLogitsPerBlock / start.size(0)) + 1)) {
      const at::Tensor inputs =
          at::cat({problem.inputs.index_select(0, rows), start.new_ones({rows.size(0), 1})}, 1);
      blocks.push_back(
          {inputs, weights.index_select(0, rows).unsqueeze(1),
           columns.index_select(0, rows).unsqueeze(1),
           others.empty() ? at::Tensor() : gemm(inputs, fixed.t()).logsumexp(1, true)});
    }
  }
  return batches;
}

/// Of these rows' cross-entropy, for the free classes' `head`.
at::Tensor cross_entropy_gradient(const RowBlocks& blocks, const at::Tensor& head) {
  at::Tensor grad = head.new_zeros(head.sizes());
  for (const RowBlock& block : blocks) {
    at::Tensor logits = gemm(block.inputs, head.t());
    if (block.fixed.defined()) logits = at::cat({logits, block.fixed}, 1);
    const at::Tensor errors =
        logits.softmax(1).mul_(block.weights).scatter_add_(1, block.columns, block.weights.neg());
    grad.add_(gemm(errors.narrow(1, 0, head.size(0)).contiguous().t(), block.inputs));
  }
  return grad;
}

/// Böhning's bound on the curvature, which is half the inputs' second moments: in fp64, on the
/// host.
at::Tensor curvature_bound(const std::vector<RowBlocks>& batches, const at::Tensor& head,
                           Communicator& world) {
  const at::Tensor bound = head.new_zeros({head.size(1), head.size(1)});
  for (const RowBlocks& blocks : batches) {
    for (const RowBlock& block : blocks)
      bound.add_(gemm(block.inputs.mul(block.weights).t(), block.inputs), 0.5);
  }
  world.all_reduce(bound.view(-1), "the router's statistics")->wait();
  world.drain();
  return bound.to(at::kCPU, at::kDouble);
}

double pull_of(const SoftmaxRegression& problem, const at::Tensor& bound) {
  if (problem.represented_rows == 0) return kFixedPull;
  // The last input is always 1, so its row holds the means.
  const double variance =
      (2 * bound.trace().item<double>()) - (4 * bound[-1].square().sum().item<double>());
  return std::max(variance, 1.0) / (kInversePenalty * problem.represented_rows);
}

/// Estimates the gradient of all rows from one mini-batch at a time, as SVRG does: the exact
/// gradient at an earlier point, the anchor, plus the mini-batch's change since then.
class GradientEstimator {
 public:
  explicit GradientEstimator(std::vector<RowBlocks> batches) : batches_(std::move(batches)) {}

  at::Tensor at_step(int step, const at::Tensor& head) {
    at::Tensor exact = of_batch(0, head);
    const int64_t count = std::ssize(batches_) - 1;
    if (count == 0) return exact;
    if (step % kStepsPerAnchor == 0) {
      anchors_.clear();
      anchor_sum_ = head.new_zeros(head.sizes());
      for (int64_t batch = 1; batch <= count; ++batch)
        anchor_sum_.add_(anchors_.emplace_back(of_batch(batch, head)));
    } else {
      exact.add_(of_batch(1 + (step % count), head).sub_(anchors_[step % count]), count);
    }
    return exact.add_(anchor_sum_);
  }

  int64_t flops() const { return flops_; }

 private:
  at::Tensor of_batch(size_t batch, const at::Tensor& head) {
    for (const RowBlock& block : batches_[batch]) flops_ += 4 * block.inputs.size(0) * head.numel();
    return cross_entropy_gradient(batches_[batch], head);
  }

  std::vector<RowBlocks> batches_;
  std::vector<at::Tensor> anchors_;
  at::Tensor anchor_sum_;
  int64_t flops_ = 0;
};

}  // namespace

// Nesterov's momentum makes up for the step's caution.
int64_t fit_softmax(SoftmaxRegression problem, const at::Tensor& weight, const at::Tensor& bias,
                    Communicator& world, const std::function<void(int step, int steps)>& progress) {
  if (problem.free.empty()) return 0;
  const at::Tensor all = at::cat({weight, bias.unsqueeze(1)}, 1);
  const at::Tensor free = to_tensor(problem.free, all.device());
  const at::Tensor start = all.index_select(0, free);
  std::vector<RowBlocks> batches = split_rows(problem, assign_rows(problem, world.channel()), all);
  problem.inputs.reset();
  const at::Tensor bound = curvature_bound(batches, start, world);
  const double pull = pull_of(problem, bound);
  // Its inverse gives a safe step with no learning rate.
  bound.diagonal().add_(pull);
  const at::Tensor step = at::linalg_inv(bound).to(start.options());
  GradientEstimator gradient(std::move(batches));

  at::Tensor solution = start;
  at::Tensor ahead = start;
  for (int taken = 0; taken < kRegressionSteps; ++taken) {
    const at::Tensor grad = gradient.at_step(taken, ahead);
    world.all_reduce(grad.view(-1), "the router's gradient")->wait();
    const at::Tensor next = ahead.sub(gemm(grad.add(ahead.sub(start), pull), step));
    ahead = next.add(next.sub(solution), taken / (taken + 3.0));
    solution = next;
    progress(taken + 1, kRegressionSteps);
  }
  world.drain();
  weight.index_copy_(0, free, solution.narrow(1, 0, weight.size(1)));
  bias.index_copy_(0, free, solution.select(1, weight.size(1)));
  return gradient.flops() + (2 * std::ssize(problem.labels) * (all.numel() - start.numel()));
}

}  // namespace modex
