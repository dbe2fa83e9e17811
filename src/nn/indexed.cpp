#include "nn/indexed.h"

#include "kernels/simd.h"
#include "kernels/tensors.h"

namespace modex {
namespace {

// On a CPU, libtorch's own take several times as long for rows of a few hundred numbers.
MODEX_VECTORIZED void add_on_host(float* out, const Indices& to, const float* x,
                                  const Indices& from, int64_t width) {
  for (int64_t i = 0; i < std::ssize(to); ++i) {
    float* sum = out + (to[i] * width);
    const float* term = x + ((from.empty() ? i : from[i]) * width);
#pragma omp simd
    for (int64_t column = 0; column < width; ++column) sum[column] += term[column];
  }
}

}  // namespace

at::Tensor gather_rows(const at::Tensor& x, const Indices& from) {
  if (!x.is_cpu()) return x.index_select(0, to_tensor(from, x.device()));
  const int64_t width = x.size(1);
  const at::Tensor source = x.contiguous();
  const auto* first = source.const_data_ptr<float>();
  at::Tensor out = x.new_empty({std::ssize(from), width});
  auto* next = out.data_ptr<float>();
  for (const int64_t row : from) next = std::copy_n(first + (row * width), width, next);
  return out;
}

void add_rows(const at::Tensor& out, const Indices& to, const at::Tensor& x, const Indices& from) {
  if (x.is_cpu()) {
    add_on_host(out.data_ptr<float>(), to, x.contiguous().const_data_ptr<float>(), from, x.size(1));
  } else if (!to.empty()) {
    out.index_add_(0, to_tensor(to, x.device()), from.empty() ? x : gather_rows(x, from));
  }
}

at::Tensor sum_rows(int64_t rows, const Indices& to, const at::Tensor& x, const Indices& from) {
  at::Tensor sums = x.new_zeros({rows, x.size(1)});
  add_rows(sums, to, x, from);
  return sums;
}

std::vector<float> floats_on_host(const at::Tensor& x) {
  const at::Tensor host = x.cpu().contiguous();
  const std::span<float> numbers = floats_of(host);
  return {numbers.begin(), numbers.end()};
}

}  // namespace modex
