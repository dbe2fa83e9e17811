#pragma once

#include <ATen/core/Tensor.h>

#include <span>

namespace modex {

// Every matrix product goes through here, so that one place chooses its kernel.

/// At most one of `accumulate`, `gelu` and `factors` may be given.
struct GemmOptions {
  /// Added to each row of the product. It is fp32, and a library may take its copy in bf16.
  at::Tensor bias;
  at::Tensor rounded_bias;
  /// Whether the product is added to what `out` holds. `out` may then be fp32 for bf16 operands.
  bool accumulate = false;
  /// Whether the result goes through the exact GELU, x Φ(x). `slopes`, if given, gets its slopes.
  bool gelu = false;
  at::Tensor slopes;
  /// Multiplies the result, number by number.
  at::Tensor factors;
  /// Gains the sum of each row of `a`, which must be a transposed matrix. It is fp32.
  at::Tensor row_sums;
};

/// out = a b. For `run_gemms` on a CPU in fp32, `b` may be what `pack_int8` made of its transpose.
struct Gemm {
  at::Tensor out;
  at::Tensor a;
  at::Tensor b;
  GemmOptions options;
};

/// An encoder's products, which must not depend on each other. A CPU runs them as one.
void run_gemms(std::span<const Gemm> products);
/// What that does on a GPU, and on a CPU whose vendor's library beats our tiles.
void library_gemm(const Gemm& product);

/// Other products, which are of any shape and type, and too small or rare to tune.
inline void gemm_into(at::Tensor out, at::Tensor a, at::Tensor b, GemmOptions options = {}) {
  library_gemm({std::move(out), std::move(a), std::move(b), std::move(options)});
}
at::Tensor gemm(const at::Tensor& a, const at::Tensor& b);

/// One product for each group of rows, which end at `ends`: [groups] int32.
at::Tensor grouped_gemm(const at::Tensor& a, const at::Tensor& b, const at::Tensor& ends);

}  // namespace modex
