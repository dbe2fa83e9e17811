#pragma once

#include <ATen/core/Tensor.h>

namespace modex {

/// Adds `weight` times the summed cross-entropy of [rows, classes] logits to the fp64 scalar
/// `loss`, and returns its gradient. Some logits may be minus infinity. The caller divides by a
/// global count through `weight`, never by this rank's rows.
at::Tensor add_cross_entropy(const at::Tensor& loss, const at::Tensor& logits,
                             const at::Tensor& targets, double weight, double smoothing = 0);

}  // namespace modex
