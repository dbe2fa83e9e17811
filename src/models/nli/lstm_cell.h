#pragma once

#include <ATen/core/Tensor.h>

namespace modex {

/// One time step of an LSTM, for the rows of its buffers from `first`. The rows of the step before
/// begin at `before`.
struct LstmStep {
  int64_t first = 0;
  int64_t before = 0;
  int64_t rows = 0;
};

/// All rows of an LSTM's run. The first ones hold the states that it starts from.
struct LstmBuffers {
  /// [rows, 4 * width]: input, forget, cell and output gate.
  at::Tensor gates;
  at::Tensor cells;
  at::Tensor hidden;

  /// Activates the step's gates in place, and writes its states.
  void advance(LstmStep step) const;
  /// Puts the gradients of the step's gates, from before their activation, in their place.
  /// `cell_grads` has a row for each sequence, and is taken a step back.
  void retreat(LstmStep step, const at::Tensor& hidden_grads, const at::Tensor& cell_grads) const;
};

}  // namespace modex
