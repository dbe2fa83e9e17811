#pragma once

#include <ATen/core/Tensor.h>

// Products of a few rows with a large weight matrix, as an expert has them on a CPU. BLAS first
// copies the weights into a layout of its own, and computes nothing while they come from memory.
// These read them once, in place, and fetch the next ones while they compute.
namespace modex {

/// Whether they can, and should, take these rows and this [outputs, inputs] weight.
bool is_skinny_gemm(const at::Tensor& out, const at::Tensor& rows, const at::Tensor& weight);

/// out = x weight^T + bias.
void skinny_forward(const at::Tensor& out, const at::Tensor& x, const at::Tensor& weight,
                    const at::Tensor& bias);

/// out = grad weight.
void skinny_backward(const at::Tensor& out, const at::Tensor& grad, const at::Tensor& weight);

}  // namespace modex
