#pragma once

#include <cmath>
#include <map>
#include <optional>
#include <string>

#include "nn/linear.h"

// The small parts that routing networks are made of.
namespace modex {

/// Each weight starts uniform between minus and plus its bound. One that is not listed starts at 0.
using Bounds = std::map<const Parameter*, double>;

/// Declares one unit's parameters, with how they start.
struct UnitBuilder {
  /// He's, which keeps the scale of what goes through a ReLU.
  static constexpr double kReluGain = 2.449489742783178;

  Unit* unit;
  Bounds* bounds;

  const Parameter* tensor(const std::string& name, std::vector<int64_t> shape, double bound) const;
  /// Its weights' bound is `gain` over the root of `inputs`.
  Linear linear(const std::string& name, int64_t inputs, int64_t outputs, double gain) const;
};

/// Drawn from the seed and each name, so that neither layout nor device changes them.
void draw_first_weights(const Bounds& bounds, uint64_t seed);

/// In place.
at::Tensor relu(const Tape& tape, const at::Tensor& x);
/// The gradient of a ReLU's input, in place of that of its output `y`.
void relu_backward(at::Tensor grad, const at::Tensor& y);

/// An affine map, perhaps after a hidden layer.
struct Perceptron {
  /// Sums of word vectors are large, and first outputs should usually still be near zero.
  static constexpr double kQuietGain = 0.05;

  /// A `hidden_width` of 0 leaves that layer out.
  Perceptron(const UnitBuilder& builder, const std::string& name, int64_t inputs,
             int64_t hidden_width, int64_t outputs, double output_gain);

  /// `keys` seed each row's dropout in the hidden layer. Without them there is none.
  at::Tensor operator()(const Tape& tape, const at::Tensor& x, bool x_learns,
                        const at::Tensor& keys = {}) const;

  std::optional<Linear> hidden;
  Linear output;
};

}  // namespace modex
