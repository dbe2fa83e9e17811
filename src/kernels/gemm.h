#pragma once

#include <ATen/core/Tensor.h>

namespace modex {

// Every matrix product goes through here, so that one place chooses its kernel.

struct GemmOptions {
  /// Added to each row of the product.
  at::Tensor bias;
  /// Whether the product is added to what `out` holds. `out` may then be fp32 for bf16 operands.
  bool accumulate = false;
  /// Whether `b` is a layer's weight or its transpose, which has to come from memory.
  bool b_is_weight = false;
};

/// out = a b.
void gemm_into(at::Tensor out, const at::Tensor& a, const at::Tensor& b,
               const GemmOptions& options = {});
at::Tensor gemm(const at::Tensor& a, const at::Tensor& b);

/// One product for each group of rows, which end at `ends`: [groups] int32.
at::Tensor grouped_gemm(const at::Tensor& a, const at::Tensor& b, const at::Tensor& ends);

}  // namespace modex
