#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <vector>

#include "parallel/communicator.h"

namespace modex {

/// One rank's rows of a weighted logistic regression.
struct SoftmaxRegression {
  at::Tensor inputs;  // [rows, width] fp32
  std::vector<int64_t> labels;
  /// They add up to 1 over all ranks.
  std::vector<float> weights;
  /// Random, and the same for a row on any rank. They decide its mini-batch.
  std::vector<uint64_t> keys;
  /// The classes whose weights may change.
  std::vector<int64_t> free;
  /// Each time that they number this many more, the rows make one more mini-batch, so that a step's
  /// work does not grow with the classes.
  int64_t classes_per_batch = 64;
  /// How many rows these stand for. If it is given, the penalty weighs less beside more rows, and
  /// follows the inputs' spread. Otherwise it is fixed.
  double represented_rows = 0;
};

/// Changes `weight`, [classes, width], and `bias` to minimize cross-entropy plus the squared
/// distance from their present values. All ranks call it together. Returns this rank's operations.
int64_t fit_softmax(SoftmaxRegression problem, const at::Tensor& weight, const at::Tensor& bias,
                    Communicator& world, const std::function<void(int step, int steps)>& progress);

}  // namespace modex
