#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

#include "parallel/communicator.h"

namespace modex {

/// How rows move once to the ranks that carry on with them. A row may go to several ranks.
class MovePlan {
 public:
  /// `departures[m]` lists this rank's rows for member m of `group`, itself included, and
  /// `receive_rows[m]` counts those from member m. This rank has `rows` rows.
  MovePlan(Communicator& group, const std::vector<std::vector<int64_t>>& departures,
           std::vector<int64_t> receive_rows, int64_t rows, at::Device device);

  /// The rows that arrive here, in the order of the members that sent them.
  at::Tensor forward(const at::Tensor& rows) const;
  /// The gradient of `forward`.
  at::Tensor backward(const at::Tensor& grad) const;

 private:
  Communicator* group_;
  std::vector<int64_t> send_rows_;
  std::vector<int64_t> receive_rows_;
  int64_t rows_;
  /// Undefined when each row is sent once, in order.
  at::Tensor sent_;
};

}  // namespace modex
