#include "kernels/gemm.h"

#include <ATen/ops/_grouped_mm.h>
#include <ATen/ops/addmm.h>
#include <ATen/ops/mm.h>

#include "kernels/cpu/skinny_gemm.h"

namespace modex {

void gemm_into(at::Tensor out, const at::Tensor& a, const at::Tensor& b,
               const GemmOptions& options) {
  const auto& [bias, accumulate, b_is_weight] = options;
  if (accumulate) {
    out.scalar_type() == a.scalar_type() ? out.addmm_(a, b) : out.add_(a.mm(b));
    if (bias.defined()) out.add_(bias);
  } else if (bias.defined()) {
    if (b_is_weight && is_skinny_gemm(out, a, b.t())) return skinny_forward(out, a, b.t(), bias);
    at::addmm_out(out, bias, a, b);
  } else {
    if (b_is_weight && is_skinny_gemm(out, a, b)) return skinny_backward(out, a, b);
    at::mm_out(out, a, b);
  }
}

at::Tensor gemm(const at::Tensor& a, const at::Tensor& b) { return a.mm(b); }

at::Tensor grouped_gemm(const at::Tensor& a, const at::Tensor& b, const at::Tensor& ends) {
  return at::_grouped_mm(a, b, ends);
}

}  // namespace modex
