#pragma once

#include <ATen/core/Tensor.h>

namespace modex {

/// gelu(a) * b, from the halves a and b of x: [rows, 2 * width]. x is left holding the slopes.
at::Tensor geglu(const at::Tensor& x);
/// Turns those slopes into the gradient of x, and returns it.
at::Tensor geglu_grads(const at::Tensor& grad, const at::Tensor& slopes);

}  // namespace modex
