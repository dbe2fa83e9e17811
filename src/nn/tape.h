#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <memory>
#include <vector>

#include "core/phases.h"

namespace modex {

/// One stretch of a forward pass. In training, each operation records how to turn the gradient of
/// its output into that of its input, and `backward` replays them in reverse on the calling thread.
///
/// Every rank records the same steps, even with no rows, so the collectives among them cannot
/// differ in order. A step adds to its parameters' gradients in place, and leaves its argument be.
class Tape {
 public:
  using Step = std::function<at::Tensor(const at::Tensor& grad)>;

  static Tape inference() { return {}; }
  static Tape training(double dropout) {
    Tape tape;
    tape.steps_ = std::make_shared<std::vector<Recorded>>();
    tape.dropout_ = dropout;
    return tape;
  }

  /// A pass with the same settings and a record of its own, for one arm of a fork.
  Tape fork() const { return steps_ ? training(dropout_) : inference(); }
  /// This pass, or else one whose steps are never replayed.
  Tape if_needed(bool gradient_needed) const { return gradient_needed ? *this : fork(); }
  double dropout() const { return dropout_; }

  void record(Step step) const {
    if (steps_) steps_->push_back({std::move(step), InPhase::current()});
  }

  /// Each step is dropped once it has run, which frees the activations that it kept.
  at::Tensor backward(at::Tensor grad) const {
    for (; !steps_->empty(); steps_->pop_back()) {
      const InPhase phase(steps_->back().phase);
      grad = steps_->back().step(grad);
    }
    return grad;
  }

 private:
  struct Recorded {
    Step step;
    Phase phase;
  };

  std::shared_ptr<std::vector<Recorded>> steps_;
  double dropout_ = 0;
};

}  // namespace modex
