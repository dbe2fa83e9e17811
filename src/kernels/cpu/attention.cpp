#include "kernels/cpu/attention.h"

#include <ATen/Parallel.h>

#include <array>
#include <numbers>

#include "kernels/cpu/gemm_pack.h"
#include "kernels/cpu/isa.h"
#include "kernels/cpu/scratch.h"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace modex::cpu {
namespace {

/// A matrix of floats whose rows are whole vectors.
struct Padded {
  float* data;
  int64_t stride;

  float* at(int64_t row, int64_t column = 0) const { return data + (row * stride) + column; }
};

/// One head's matrices, in fp32 and in the nearest cache.
template <typename S, typename T>
class HeadWork {
 public:
  using Floats = S::Floats;
  static constexpr int64_t kLanes = S::kLanes;

  HeadWork(const kernels::Attention<T, 1>& attention, int64_t item, float* room)
      : a_(attention),
        head_(a_.head(item)),
        length_(head_.length),
        keys_(round_up(length_, kLanes)),
        size_(round_up(a_.size, kLanes)),
        room_(room) {}

  void forward(T* output) {
    const Padded queries = rows_of(a_.qkv + a_.query(head_, 0), 3);
    const Padded weights = scores_of(queries, columns_of(a_.qkv + a_.key(head_, 0)));
    if (a_.bias.table != nullptr) add_bias(weights);
    const float scale = a_.scale() * std::numbers::log2e_v<float>;
    for (int64_t i = 0; i < length_; ++i) {
      float* row = weights.at(i);
      Floats highest = S::all(row[i]);
      for_each_vector([&](int64_t j) {
        highest = S::max(highest, S::load(row + j) + ((seen(i, j) - 1) * 1e30F));
      });
      highest = S::reduce(highest, [](Floats x, Floats y) { return S::max(x, y); });
      Floats total = {};
      for_each_vector([&](int64_t j) {
        const Floats real = seen(i, j);
        const Floats power = S::power_of_two((S::load(row + j) - highest) * real * scale) * real;
        total += power;
        S::store(row + j, power);
      });
      const Floats share = 1 / S::total(total);
      for_each_vector([&](int64_t j) {
        const Floats weight = S::load(row + j) * share;
        if (a_.weights != nullptr) S::store(saved(i, j), weight, length_ - j);
        S::store(row + j, a_.mask.active() ? weight * kept(i, j) : weight);
      });
    }
    mix(weights, false, rows_of(a_.qkv + a_.value(head_, 0), 3), output + a_.output(head_, 0), 1);
  }

  void backward(const T* grad_output, T* grad_qkv) {
    const Padded grads = rows_of(grad_output + a_.output(head_, 0), 1);
    const Padded pulls = scores_of(grads, columns_of(a_.qkv + a_.value(head_, 0)));
    const Padded weights = take(length_, keys_);
    for (int64_t i = 0; i < length_; ++i) {
      Floats expected = {};
      for_each_vector([&](int64_t j) {
        const Floats dropped = S::load(saved(i, j), length_ - j) * kept(i, j);
        const Floats pull = dropped * S::load(pulls.at(i, j));
        S::store(weights.at(i, j), dropped);
        S::store(pulls.at(i, j), pull);
        expected += pull;
      });
      expected = S::total(expected);
      for_each_vector([&](int64_t j) {
        const Floats weight = S::load(saved(i, j), length_ - j);
        S::store(pulls.at(i, j), a_.scale() * (S::load(pulls.at(i, j)) - (weight * expected)));
      });
    }
    mix(pulls, false, rows_of(a_.qkv + a_.key(head_, 0), 3), grad_qkv + a_.query(head_, 0), 3);
    mix(pulls, true, rows_of(a_.qkv + a_.query(head_, 0), 3), grad_qkv + a_.key(head_, 0), 3);
    mix(weights, true, grads, grad_qkv + a_.value(head_, 0), 3);
  }

 private:
  void for_each_vector(auto visit) const {
    for (int64_t j = 0; j < keys_; j += kLanes) visit(j);
  }
  float* saved(int64_t i, int64_t j) const { return a_.weights + head_.pairs + (i * length_) + j; }

  /// 1 for the keys from j on that token i sees, and 0 for the others and the padding.
  Floats seen(int64_t i, int64_t j) const {
    const int64_t reach = a_.window > 0 ? a_.window : length_;
    const int64_t first = std::max<int64_t>(i - reach, 0);
    const int64_t last = std::min(i + reach, length_ - 1);
    Floats ones = S::all(1);
    // A key before the first wraps around to a large number.
    S::keep_if_at_least(ones, ~(S::lane_numbers() + static_cast<uint32_t>(j - first)),
                        ~static_cast<uint32_t>(last - first));
    return ones;
  }

  /// The scores are not yet scaled. Each row's biases are a run of one list, by distance.
  void add_bias(Padded scores) {
    float* at_no_distance = take(2, keys_).data + keys_;
    for (int64_t distance = 1 - length_; distance < keys_; ++distance)
      at_no_distance[distance] = a_.bias.at(distance, head_.index, a_.heads) / a_.scale();
    for (int64_t i = 0; i < length_; ++i) {
      for_each_vector([&](int64_t j) {
        S::store(scores.at(i, j), S::load(scores.at(i, j)) + S::load(at_no_distance + j - i));
      });
    }
  }

  Floats kept(int64_t i, int64_t j) const {
    auto draws =
        ((S::lane_numbers() + static_cast<uint32_t>(j)) * static_cast<uint32_t>(a_.heads)) +
        static_cast<uint32_t>(head_.index);
    Floats factors = S::all(a_.mask.scale());
    DropoutMask::draw(a_.mask.row(a_.keys[head_.first_token + i]), draws);
    S::keep_if_at_least(factors, draws, a_.mask.threshold());
    return factors;
  }

  Padded take(int64_t rows, int64_t stride) {
    return {std::exchange(room_, room_ + (rows * stride)), stride};
  }

  /// [length, size], from a matrix that is `widths` times the model's width.
  Padded rows_of(const T* first, int64_t widths) {
    const Padded rows = take(length_, size_);
    for (int64_t i = 0; i < length_; ++i) {
      for (int64_t at = 0; at < size_; at += kLanes)
        S::store(rows.at(i, at),
                 S::load(first + (i * widths * a_.heads * a_.size) + at, a_.size - at));
    }
    return rows;
  }

  /// [size, keys], from the queries, keys and values.
  Padded columns_of(const T* first) {
    const Padded columns = take(size_, keys_);
    for_each_vector([&](int64_t j) {
      for (int64_t at = 0; at < size_; at += kLanes) {
        Floats square[kLanes];
#pragma GCC unroll 16
        for (int64_t i = 0; i < kLanes; ++i) {
          // Past the end the last row is repeated, and its scores are masked.
          const int64_t token = std::min(j + i, length_ - 1);
          square[i] = S::load(first + (token * 3 * a_.heads * a_.size) + at, a_.size - at);
        }
        S::transpose(square);
#pragma GCC unroll 16
        for (int64_t i = 0; i < kLanes; ++i) S::store(columns.at(at + i, j), square[i]);
      }
    });
    return columns;
  }

  /// Calls `emit(row, column, sums)` over the product of `left`, or its transpose, and `right`.
  void multiply(Padded left, bool transposed, Padded right, int64_t depth, auto emit) const {
    constexpr int kRows = 6;
    const int64_t step = transposed ? left.stride : 1;
    for (int64_t row = 0; row < length_; row += kRows) {
      std::array<const float*, kRows> lines;
      for (int i = 0; i < kRows; ++i)
        lines[i] = left.data + (std::min(row + i, length_ - 1) * (transposed ? 1 : left.stride));
      for (int64_t column = 0; column < right.stride; column += kLanes) {
        Floats sums[kRows] = {};
        for (int64_t deep = 0; deep < depth; ++deep) {
          const Floats other = S::load(right.at(deep, column));
#pragma GCC unroll 6
          for (int i = 0; i < kRows; ++i) sums[i] += S::all(lines[i][deep * step]) * other;
        }
#pragma GCC unroll 6
        for (int i = 0; i < kRows; ++i) {
          if (row + i < length_) emit(row + i, column, sums[i]);
        }
      }
    }
  }

  Padded scores_of(Padded rows, Padded columns) {
    const Padded scores = take(length_, keys_);
    multiply(rows, false, columns, a_.size,
             [&](int64_t i, int64_t j, Floats sums) { S::store(scores.at(i, j), sums); });
    return scores;
  }

  void mix(Padded weights, bool transposed, Padded rows, T* out, int64_t widths) const {
    multiply(weights, transposed, rows, length_, [&](int64_t i, int64_t at, Floats sums) {
      S::store(out + (i * widths * a_.heads * a_.size) + at, sums, a_.size - at);
    });
  }

  kernels::Attention<T, 1> a_;
  kernels::Attention<T, 1>::Head head_;
  int64_t length_;
  // Rounded up to whole vectors.
  int64_t keys_;
  int64_t size_;
  float* room_;
};

template <typename T>
void for_each_head(const kernels::Attention<T, 1>& a, int64_t sequences, auto run) {
  at::parallel_for(0, sequences * a.heads, a.heads, [&](int64_t begin, int64_t end) {
    thread_local Scratch scratch;
    for (int64_t item = begin; item < end; ++item) {
      constexpr int64_t kWidest = 16;
      const int64_t keys = round_up(a.head(item).length, kWidest);
      float* room = scratch.floats(keys * ((4 * round_up(a.size, kWidest)) + (2 * keys) + 2));
      vectorized([&]<typename S>(S) { run(HeadWork<S, T>(a, item, room)); });
    }
  });
}

}  // namespace

template <typename T>
void attention_forward(const kernels::Attention<T, 1>& a, int64_t sequences, T* output) {
  for_each_head(a, sequences, [=](auto work) { work.forward(output); });
}

template <typename T>
void attention_backward(const kernels::Attention<T, 1>& a, int64_t sequences, const T* grad_output,
                        T* grad_qkv) {
  for_each_head(a, sequences, [=](auto work) { work.backward(grad_output, grad_qkv); });
}

template void attention_forward(const kernels::Attention<float, 1>&, int64_t, float*);
template void attention_forward(const kernels::Attention<c10::BFloat16, 1>&, int64_t,
                                c10::BFloat16*);
template void attention_backward(const kernels::Attention<float, 1>&, int64_t, const float*,
                                 float*);
template void attention_backward(const kernels::Attention<c10::BFloat16, 1>&, int64_t,
                                 const c10::BFloat16*, c10::BFloat16*);

}  // namespace modex::cpu
// NOLINTEND(modernize-avoid-c-arrays)
