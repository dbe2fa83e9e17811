#include "kernels/cpu/skinny_gemm.h"

#include <ATen/Parallel.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "kernels/cpu/lanes.h"
#include "kernels/simd.h"
#include "kernels/tensors.h"

namespace modex {
namespace {

constexpr int64_t kLine = 16;

// Tiles of 12 sums, which with their operands fill AVX2's 16 registers.
constexpr int kForwardRows = 4;
constexpr int kForwardOutputs = 3;
constexpr int kBackwardRows = 6;
// The block of weights that the backward product keeps in the nearest cache.
constexpr int64_t kBackwardDepth = 32;
constexpr int64_t kBackwardWidth = 128;
constexpr int64_t kBlocksPerTask = 4;

struct Product {
  const float* rows;
  const float* weight;
  const float* bias;
  float* out;
  int64_t count;
  int64_t inputs;
  int64_t outputs;
};

/// Asks for a stretch of memory at an even pace, over a given number of calls.
class Prefetcher {
 public:
  Prefetcher(const float* from, int64_t size, int64_t calls)
      : next_(reinterpret_cast<uintptr_t>(from)), stride_(size * sizeof(float) / calls) {}

  void operator()() {
    __builtin_prefetch(reinterpret_cast<const void*>(next_), 0, 2);  // NOLINT(*-no-int-to-ptr)
    next_ += stride_;
  }

 private:
  uintptr_t next_;
  uintptr_t stride_;
};

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array would drop the vector type's attributes.
template <int Rows>
void forward_tile(const Product& p, int64_t row, int64_t output, Prefetcher& prefetch) {
  const float* x = p.rows + (row * p.inputs);
  const float* weight = p.weight + (output * p.inputs);
  Lanes sums[Rows][kForwardOutputs] = {};
  for (int64_t at = 0; at < p.inputs; at += kLanes) {
    prefetch();
    Lanes w[kForwardOutputs];
#pragma GCC unroll 8
    for (int j = 0; j < kForwardOutputs; ++j) w[j] = lanes_at(weight + (j * p.inputs) + at);
#pragma GCC unroll 8
    for (int i = 0; i < Rows; ++i) {
      const Lanes value = lanes_at(x + (i * p.inputs) + at);
#pragma GCC unroll 8
      for (int j = 0; j < kForwardOutputs; ++j) sums[i][j] += value * w[j];
    }
  }
#pragma GCC unroll 8
  for (int i = 0; i < Rows; ++i) {
    // Adds up the lanes of three vectors at once.
    const auto pairs = [](const Lanes& a, const Lanes& b, Lanes& sum) {
      sum = __builtin_shufflevector(a, b, 0, 2, 8, 10, 4, 6, 12, 14) +
            __builtin_shufflevector(a, b, 1, 3, 9, 11, 5, 7, 13, 15);
    };
    Lanes first;
    Lanes second;
    pairs(sums[i][0], sums[i][1], first);
    pairs(sums[i][2], sums[i][2], second);
    pairs(first, second, first);
#pragma GCC unroll 8
    for (int j = 0; j < kForwardOutputs; ++j)
      p.out[((row + i) * p.outputs) + output + j] = first[j] + first[j + 4] + p.bias[output + j];
  }
}

template <int Rows>
void backward_tile(const Product& p, int64_t row, int64_t first_output, int64_t column,
                   const float* weight, Prefetcher& prefetch) {
  const float* grad = p.rows + (row * p.outputs) + first_output;

  const auto out = [&](int i) {
    return reinterpret_cast<Lanes*>(p.out + ((row + i) * p.inputs) + column);
  };
  Lanes sums[Rows][2] = {};
#pragma GCC unroll 4
  for (int64_t j = 0; j < kBackwardDepth; ++j) {
    prefetch();
    const auto* w = reinterpret_cast<const Lanes*>(weight + (j * kLine));
#pragma GCC unroll 8
    for (int i = 0; i < Rows; ++i) {
      sums[i][0] += grad[(i * p.outputs) + j] * w[0];
      sums[i][1] += grad[(i * p.outputs) + j] * w[1];
    }
  }
#pragma GCC unroll 8
  for (int i = 0; i < Rows; ++i) {
    out(i)[0] += sums[i][0];
    out(i)[1] += sums[i][1];
  }
}

// NOLINTEND(modernize-avoid-c-arrays)

/// Calls `tile.operator()<Rows>(row)` over the rows from `row` up to `end`, widest tiles first.
template <int Rows, typename Tile>
void for_each_tile(int64_t row, int64_t end, Tile tile) {
  for (; row + Rows <= end; row += Rows) tile.template operator()<Rows>(row);
  if constexpr (Rows > 1) for_each_tile<Rows - 1>(row, end, tile);
}

int64_t tiles(int64_t size, int64_t per_tile) { return (size + per_tile - 1) / per_tile; }

MODEX_VECTORIZED void forward(const Product p, int64_t begin, int64_t end) {
  const int64_t block = kForwardOutputs * p.inputs;
  const int64_t calls = tiles(p.count, kForwardRows) * p.inputs / kLanes;
  for (int64_t next = begin; next < end; next += kForwardOutputs) {
    const int64_t output = std::min(next, end - kForwardOutputs);  // The last tile may overlap.
    Prefetcher prefetch(p.weight + (output * p.inputs) + block, block, calls);
    for_each_tile<kForwardRows>(
        0, p.count, [&]<int Rows>(int64_t row) { forward_tile<Rows>(p, row, output, prefetch); });
  }
}

MODEX_VECTORIZED void backward(const Product p, int64_t begin, int64_t end) {
  const int64_t block = kBackwardDepth * p.inputs;
  const int64_t calls = tiles(p.count, kBackwardRows) * p.inputs / kLine * kBackwardDepth;
  // Weight rows lie a multiple of 512 bytes apart, so in place they would evict each other.
  alignas(64) std::array<float, kBackwardDepth * kBackwardWidth> near;
  for (int64_t output = begin; output < end; output += kBackwardDepth) {
    const float* weight = p.weight + (output * p.inputs);

    Prefetcher prefetch(weight + block, block, calls);
    for (int64_t first = 0; first < p.inputs; first += kBackwardWidth) {
      const int64_t width = std::min(kBackwardWidth, p.inputs - first);
      for (int64_t j = 0; j < kBackwardDepth; ++j) {
        for (int64_t at = 0; at < width; at += kLine)
          std::memcpy(&near[(at * kBackwardDepth) + (j * kLine)],
                      weight + (j * p.inputs) + first + at, kLine * sizeof(float));
      }
      for_each_tile<kBackwardRows>(0, p.count, [&]<int Rows>(int64_t row) {
        for (int64_t at = 0; at < width; at += kLine)
          backward_tile<Rows>(p, row, output, first + at, &near[at * kBackwardDepth], prefetch);
      });
    }
  }
}

// BLAS wins once its copy is a small part of the work, and sooner if it has wider vectors.
int64_t most_rows() {
#if defined(__x86_64__) && !defined(__clang__)
  if (__builtin_cpu_supports("avx512f")) return 24;
  if (__builtin_cpu_supports("x86-64-v3")) return 96;
#endif
  return 0;
}

Product product_of(const at::Tensor& out, const at::Tensor& rows, const at::Tensor& weight) {
  return {.rows = rows.const_data_ptr<float>(),
          .weight = weight.const_data_ptr<float>(),
          .out = out.data_ptr<float>(),
          .count = rows.size(0),
          .inputs = weight.size(1),
          .outputs = weight.size(0)};
}

}  // namespace

bool is_skinny_gemm(const at::Tensor& out, const at::Tensor& rows, const at::Tensor& weight) {
  return is_cpu_fp32(rows) && rows.size(0) > 0 && rows.size(0) <= most_rows() &&
         rows.is_contiguous() && out.is_contiguous() && weight.size(0) % kBackwardDepth == 0 &&
         weight.size(1) % kLine == 0;
}

void skinny_forward(const at::Tensor& out, const at::Tensor& x, const at::Tensor& weight,
                    const at::Tensor& bias) {
  Product product = product_of(out, x, weight);
  product.bias = bias.const_data_ptr<float>();
  at::parallel_for(0, product.outputs / kLine, kBlocksPerTask, [&](int64_t begin, int64_t end) {
    forward(product, begin * kLine, end * kLine);
  });
}

void skinny_backward(const at::Tensor& out, const at::Tensor& grad, const at::Tensor& weight) {
  // Each thread reads a stretch of the weights, into sums of its own.
  const int64_t blocks = weight.size(0) / kBackwardDepth;
  const int64_t parts = std::min<int64_t>(at::get_num_threads(), tiles(blocks, kBlocksPerTask));
  std::vector<at::Tensor> sums = {out.zero_()};
  while (std::ssize(sums) < parts) sums.push_back(out.new_zeros(out.sizes()));
  at::parallel_for(0, parts, 1, [&](int64_t begin, int64_t end) {
    const auto start_of = [&](int64_t part) { return part * blocks / parts * kBackwardDepth; };
    backward(product_of(sums[begin], grad, weight), start_of(begin), start_of(end));
  });
  for (int64_t part = 1; part < parts; ++part) out.add_(sums[part]);
}

}  // namespace modex
