#include "train/nlu/softmax_regression.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/mm.h>
#include <gmock/gmock.h>

#include <numeric>

#include "core/random.h"
#include "kernels/tensors.h"

namespace modex::softmax_regression_test {
namespace {

constexpr int64_t kWidth = 16;
constexpr int64_t kRowsPerClass = 8;

at::Tensor noise(int64_t rows, Random random) {
  std::vector<float> values(rows * kWidth);
  for (float& value : values) value = static_cast<float>((2 * random.uniform()) - 1);
  return to_tensor(values, at::kCPU).view({rows, kWidth});
}

/// Overlapping clusters, and a head that knows all of them but the first.
struct Clusters {
  explicit Clusters(int64_t classes) {
    Random random(1);
    // The first class has a fifth of all weight, as a large domain may.
    for (int64_t row = 0; row < classes * kRowsPerClass; ++row) {
      const double share = row < kRowsPerClass ? 0.2 : 0.8 / static_cast<double>(classes - 1);
      problem.labels.push_back(row / kRowsPerClass);
      problem.weights.push_back(static_cast<float>(share / kRowsPerClass));
      problem.keys.push_back(random.next());
    }
    problem.free.resize(classes);
    std::iota(problem.free.begin(), problem.free.end(), 0);
    const at::Tensor centres = noise(classes, random.fork("centres")).mul(2);
    const at::Tensor labels = to_tensor(problem.labels, at::kCPU);
    problem.inputs = centres.index_select(0, labels).add(noise(labels.size(0), random));
    start = at::cat({centres, centres.square().sum(1, true).mul(-0.5)}, 1).mul(0.5);
    start[0].zero_();
  }

  /// The weights, with the bias as their last column.
  at::Tensor fit() {
    const at::Tensor head = start.clone();
    flops = fit_softmax(problem, head.narrow(1, 0, kWidth), head.select(1, kWidth),
                        *make_local_communicator(), [](int, int) {});
    return head;
  }

  /// How far the free classes are from the minimum, where it is 0.
  double gradient_norm(const at::Tensor& head) const {
    const at::Tensor x = at::cat({problem.inputs, start.new_ones({problem.inputs.size(0), 1})}, 1);
    const at::Tensor labels = to_tensor(problem.labels, at::kCPU).unsqueeze(1);
    const at::Tensor p = at::mm(x, head.t()).softmax(1);
    const at::Tensor errors = p.sub(p.new_zeros(p.sizes()).scatter_(1, labels, 1))
                                  .mul(to_tensor(problem.weights, at::kCPU).unsqueeze(1));
    const at::Tensor gradient = at::mm(errors.t(), x).add(head.sub(start), 1e-3);
    return gradient.index_select(0, to_tensor(problem.free, at::kCPU)).norm().item<double>();
  }

  SoftmaxRegression problem;
  at::Tensor start;
  int64_t flops = 0;
};

TEST(Regression, MiniBatchesReachTheMinimumThatAllRowsDo) {
  Clusters clusters(400);
  const at::Tensor by_batches = clusters.fit();
  clusters.problem.classes_per_batch = 400;
  const at::Tensor by_all = clusters.fit();
  for (const at::Tensor& head : {by_batches, by_all})
    EXPECT_LT(clusters.gradient_norm(head), 0.01 * clusters.gradient_norm(clusters.start));
  EXPECT_LT(by_batches.sub(by_all).norm().item<double>(),
            0.03 * by_all.sub(clusters.start).norm().item<double>());
}

TEST(Regression, TenTimesTheClassesAndRowsTakeAtMostTenTimesTheWork) {
  Clusters few(100);
  Clusters many(1000);
  few.fit();
  EXPECT_LT(many.gradient_norm(many.fit()), 0.01 * many.gradient_norm(many.start));
  EXPECT_LE(many.flops, 10 * few.flops);
}

TEST(Regression, OnlyTheFreeClassesMove) {
  Clusters clusters(50);
  clusters.problem.free = {0, 1};
  const at::Tensor head = clusters.fit();
  EXPECT_TRUE(head.slice(0, 2).equal(clusters.start.slice(0, 2)));
  EXPECT_LT(clusters.gradient_norm(head), 0.01 * clusters.gradient_norm(clusters.start));
}

}  // namespace
}  // namespace modex::softmax_regression_test
