#include "kernels/gemm.h"

#include <ATen/ops/_grouped_mm.h>
#include <ATen/ops/addmm.h>
#include <ATen/ops/mm.h>
#include <dlfcn.h>

#include "kernels/cpu/int8_gemm.h"
#include "kernels/cpu/tiled_gemm.h"
#include "kernels/launch.h"

namespace modex {
namespace {

/// MKL's, which most builds of libtorch for x86 bring with them, or null.
auto* mkl_mixed_product() {
  using Function =
      void(int layout, int transpose_a, int transpose_b, int m, int n, int k, float alpha,
           const void* a, int lda, const void* b, int ldb, float beta, float* c, int ldc);
  static void* const kFound = ::dlsym(RTLD_DEFAULT, "cblas_gemm_bf16bf16f32");
  return reinterpret_cast<Function*>(kFound);
}

template <typename T>
T* numbers_of(const at::Tensor& tensor) {
  return tensor.defined() ? tensor.data_ptr<T>() : nullptr;
}

/// The rows of `x`. The stride of an axis of one number means nothing, so it is chosen here.
template <typename T>
cpu::Operand<T> lines_of(const at::Tensor& x, bool side_by_side = false) {
  const int64_t lines = x.size(0);
  const int64_t depth = x.size(1);
  if (x.stride(0) == 1 || (lines == 1 && (side_by_side || x.stride(1) != 1)))
    return {x.data_ptr<T>(), lines, depth, 1, depth == 1 ? lines : x.stride(1)};
  if (x.stride(1) != 1 && depth > 1) throw Error("a matrix must lie in rows or in columns");
  return {x.data_ptr<T>(), lines, depth, x.stride(0), 1};
}

template <typename T>
void run_tiled(std::span<const Gemm> products) {
  std::vector<cpu::Product<T>> plain;
  for (const auto& [out, a, b, options] : products) {
    if (out.numel() == 0 || a.size(1) == 0) continue;
    const bool into_floats = options.accumulate && out.scalar_type() == at::kFloat;
    plain.push_back({.a = lines_of<T>(a, options.row_sums.defined()),
                     .b = lines_of<T>(b.t()),
                     .out = into_floats ? nullptr : out.data_ptr<T>(),
                     .sums = into_floats ? out.data_ptr<float>() : nullptr,
                     .accumulate = options.accumulate,
                     .stride = out.stride(0),
                     .bias = numbers_of<float>(options.bias),
                     .gelu = options.gelu,
                     .slopes = numbers_of<T>(options.slopes),
                     .factors = numbers_of<T>(options.factors),
                     .row_sums = numbers_of<float>(options.row_sums)});
  }
  cpu::tiled_gemm<T>(plain);
}

void run_int8(std::span<const Gemm> products) {
  std::vector<cpu::Int8Product> plain;
  for (const auto& [out, a, b, options] : products) {
    if (a.size(1) > 1 && a.stride(1) != 1) throw Error("an integer product takes whole rows");
    plain.push_back({{.a = {a.data_ptr<float>(), a.size(0), a.size(1), a.stride(0), 1},
                      .b = {.lines = out.size(1)},
                      .out = out.data_ptr<float>(),
                      .accumulate = options.accumulate,
                      .stride = out.stride(0),
                      .bias = numbers_of<float>(options.bias),
                      .gelu = options.gelu},
                     b.const_data_ptr<int8_t>()});
  }
  cpu::int8_gemm(plain);
}

// BLAS sees a matrix that lies in rows as its transpose, so it is asked for b^T a^T.
void add_mixed_product(const at::Tensor& out, const at::Tensor& a, const at::Tensor& b) {
  const auto left = lines_of<at::BFloat16>(b.t());
  const auto right = lines_of<at::BFloat16>(a);
  const auto leading = [](const auto& x) {
    return static_cast<int>(x.line_stride == 1 ? x.depth_stride : x.line_stride);
  };
  const kernels::MixedProduct p{.transpose_a = left.line_stride != 1,
                                .transpose_b = right.line_stride == 1,
                                .m = static_cast<int>(left.lines),
                                .n = static_cast<int>(right.lines),
                                .k = static_cast<int>(left.depth),
                                .a = left.data,
                                .lda = leading(left),
                                .b = right.data,
                                .ldb = leading(right),
                                .c = out.data_ptr<float>(),
                                .ldc = static_cast<int>(out.stride(0))};
  kernels::count_launch(out.device());
  if (out.is_cuda()) return kernels::add_product_on_gpu(p, out.device().index());
  constexpr int kInColumns = 102;
  constexpr int kAsItIs = 111;
  mkl_mixed_product()(kInColumns, kAsItIs + (p.transpose_a ? 1 : 0),
                      kAsItIs + (p.transpose_b ? 1 : 0), p.m, p.n, p.k, 1, p.a, p.lda, p.b, p.ldb,
                      1, p.c, p.ldc);
}

void add_row_sums(const at::Tensor& sums, const at::Tensor& a) {
  if (a.is_cpu() || !a.t().is_contiguous()) {
    sums.add_(a.sum(1, false, at::kFloat));
    return;
  }
  const kernels::Launcher launch(a.device());
  kernels::with_type(a, [&]<typename T>() {
    const kernels::ColumnSums<T> kernel{
        {}, a.size(1), a.size(0), launch.data<T>(a.t()), launch.data<float>(sums)};
    launch(kernel, kernel.items());
  });
}

void run_epilogue(const at::Tensor& out, const GemmOptions& options) {
  const kernels::Launcher launch(out.device());
  kernels::with_type(out, [&]<typename T>() {
    launch.warps(kernels::Epilogue<T>{{},
                                      out.size(1),
                                      launch.data<T>(out),
                                      nullptr,
                                      false,
                                      options.gelu,
                                      launch.data<T>(out),
                                      launch.data<T>(options.slopes)},
                 out.size(0));
  });
}

bool has_mixed_product(at::Device device) {
  return device.is_cuda() || mkl_mixed_product() != nullptr;
}

}  // namespace

void library_gemm(const Gemm& product) {
  const auto& [result, a, b, options] = product;
  at::Tensor out = result;
  if (out.numel() == 0 || (options.accumulate && a.size(1) == 0)) return;
  if (!options.accumulate) {
    const at::Tensor& bias = a.scalar_type() == at::kBFloat16 ? options.rounded_bias : options.bias;
    bias.defined() ? at::addmm_out(out, bias, a, b) : at::mm_out(out, a, b);
  } else if (out.scalar_type() == a.scalar_type()) {
    out.addmm_(a, b);
  } else if (has_mixed_product(out.device())) {
    add_mixed_product(out, a, b);
  } else {
    out.add_(a.mm(b));
  }
  if (options.accumulate && options.bias.defined()) out.add_(options.bias);
  if (options.gelu) run_epilogue(out, options);
  if (options.factors.defined()) out.mul_(options.factors);
  if (options.row_sums.defined()) add_row_sums(options.row_sums, a);
}

void run_gemms(std::span<const Gemm> products) {
  if (products.empty()) return;
  if (products[0].b.scalar_type() == at::kChar) return run_int8(products);
  const at::Tensor& a = products[0].a;
  // Our tiles do not use the matrix unit, which is several times as fast as the vectors.
  const bool library = !a.is_cpu() || cpu::isa() == cpu::Isa::kBaseline ||
                       (a.scalar_type() == at::kBFloat16 && cpu::has_amx());
  if (library) {
    for (const Gemm& product : products) library_gemm(product);
  } else {
    kernels::with_type(a, [&]<typename T>() { run_tiled<T>(products); });
  }
}

at::Tensor gemm(const at::Tensor& a, const at::Tensor& b) { return a.mm(b); }

at::Tensor grouped_gemm(const at::Tensor& a, const at::Tensor& b, const at::Tensor& ends) {
  return at::_grouped_mm(a, b, ends);
}

}  // namespace modex
