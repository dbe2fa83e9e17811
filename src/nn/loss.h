#pragma once

#include <ATen/core/Tensor.h>

namespace modex {

struct Loss {
  at::Tensor value;  // A scalar on the device
  at::Tensor grad;   // With respect to the logits
};

/// `weight` times the summed cross-entropy of [rows, classes] logits, some of which may be minus
/// infinity. The caller divides by a global count through `weight`, never by this rank's rows.
Loss cross_entropy(const at::Tensor& logits, const at::Tensor& targets, double weight);

}  // namespace modex
