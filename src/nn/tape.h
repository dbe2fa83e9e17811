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
  /// One that, given a `sum`, adds its result to that as it computes it, and returns the sum.
  using AddingStep = std::function<at::Tensor(const at::Tensor& grad, const at::Tensor& sum)>;

  static Tape inference() { return {}; }
  static Tape training(double dropout) {
    Tape tape;
    tape.steps_ = std::make_shared<std::vector<Recorded>>();
    tape.dropout_ = dropout;
    return tape;
  }

  /// A pass with the same settings and a record of its own, for one arm of a fork.
  Tape fork() const { return records() ? training(dropout_) : *this; }
  /// This pass, or else one with its dropout that records nothing.
  Tape if_needed(bool gradient_needed) const {
    Tape tape = *this;
    if (!gradient_needed) tape.steps_.reset();
    return tape;
  }
  /// If not, an operation need keep nothing for a backward pass.
  bool records() const { return steps_ != nullptr; }
  double dropout() const { return dropout_; }

  void record(Step step) const {
    record_adding([step = std::move(step)](const at::Tensor& grad, const at::Tensor& sum) {
      const at::Tensor result = step(grad);
      return sum.defined() && result.defined() ? sum.add_(result) : result;
    });
  }
  void record_adding(AddingStep step) const {
    if (steps_) steps_->push_back({std::move(step), InPhase::current()});
  }

  /// Each step is dropped once it has run, which frees the activations that it kept. If the input
  /// gets a gradient, and there is a `sum`, it is added to that in place.
  at::Tensor backward(at::Tensor grad, const at::Tensor& sum = {}) const {
    if (steps_->empty() && sum.defined()) return sum.add_(grad);
    for (; !steps_->empty(); steps_->pop_back()) {
      const InPhase phase(steps_->back().phase);
      grad = steps_->back().step(grad, steps_->size() == 1 ? sum : at::Tensor());
    }
    return grad;
  }

 private:
  struct Recorded {
    AddingStep step;
    Phase phase;
  };

  std::shared_ptr<std::vector<Recorded>> steps_;
  double dropout_ = 0;
};

}  // namespace modex
