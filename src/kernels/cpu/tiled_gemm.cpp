#include "kernels/cpu/tiled_gemm.h"

#include <ATen/Parallel.h>

#include <atomic>
#include <numeric>
#include <vector>

#include "kernels/cpu/gemm_finish.h"
#include "kernels/cpu/gemm_tile.h"
#include "kernels/cpu/isa.h"
#include "kernels/cpu/scratch.h"

namespace modex::cpu {
namespace {

// A block of the left side and a panel of the right stay in the second cache together.
constexpr int64_t kMostRows = 384;
constexpr int64_t kMostWords = 384;
constexpr int64_t kWidestVector = 16;
/// Less work than this many multiplications is not worth waking a thread for.
constexpr int64_t kLeastPerThread = int64_t{1} << 19;

/// The size of the fewest equal parts of `whole` that are at most `most`, in whole steps.
int64_t even_part(int64_t whole, int64_t most, int64_t step) {
  return round_up(parts_of(whole, parts_of(whole, most)), step);
}

/// A block of a product's result, which one thread computes.
template <typename T>
struct Task {
  const Product<T>* product;
  int64_t row;
  int64_t rows;
  int64_t column;
  int64_t columns;
};

/// One part of the depth, for a task's rows and one panel of its columns.
template <typename T>
struct Panel {
  const Product<T>* product;
  Block block;
  const char* rows;
  int64_t row_bytes;
  const float* columns;
  int64_t words;
  /// Where each row's sums wait for the next part of the depth. Null if they need not.
  float* kept;
  bool continues;
  bool finishes;
  /// What the next panel will pack.
  Operand<T> next;
};

template <typename T>
[[gnu::noinline]] void finish(const Product<T>& product, const Block& block) {
  vectorized([&](auto simd) { finish_block<decltype(simd)>(product, block); });
}

/// The lines of the result that finishing a block will touch.
template <typename T>
std::array<Prefetcher, 2> prefetchers_of(const Product<T>& p, const Block& block, int64_t calls) {
  const auto of = [&]<typename Number>(const Number* first) {
    constexpr int64_t kBytes = sizeof(Number);
    if (first == nullptr) return Prefetcher();
    return Prefetcher(first + (block.row * p.stride) + block.column, block.rows,
                      block.columns * kBytes, p.stride * kBytes, calls);
  };
  return {p.sums != nullptr ? of(p.sums) : of(p.out), of(p.gelu ? p.slopes : p.factors)};
}

template <typename S, typename T>
void multiply_panel(const Panel<T>& panel) {
  constexpr int kVectors = kTileVectors<S>;
  constexpr int64_t kStrip = int64_t{kVectors} * S::kLanes;
  const Block& all = panel.block;
  const int64_t calls = parts_of(panel.words, kStretch) * parts_of(all.columns, kStrip) *
                        parts_of(all.rows, kTileRows);
  Prefetcher next_panel(panel.next, calls);
  std::array<Prefetcher, 2> result;
  // At twice the pace of the tiles, to be ahead of them.
  if (panel.finishes) result = prefetchers_of(*panel.product, all, parts_of(calls, 2));
  const auto prefetch = [&] {
    next_panel();
    for (Prefetcher& lines : result) lines();
  };
  alignas(kCacheLine) std::array<float, kTileRows * kPanel> passing;
  for (int64_t row = 0; row < all.rows; row += kTileRows) {
    const int64_t rows = std::min<int64_t>(kTileRows, all.rows - row);
    float* sums = panel.kept != nullptr ? panel.kept + (row * kPanel) : passing.data();
    const Block block{all.row + row, rows, all.column, all.columns, sums, kPanel};
    Tile tile{.words = panel.words, .continues = panel.continues};
    for (int i = 0; i < kTileRows; ++i)
      tile.rows[i] = panel.rows + ((row + std::min<int64_t>(i, rows - 1)) * panel.row_bytes);
    for (int64_t column = 0; column < all.columns; column += kStrip) {
      tile.columns = panel.columns + (column * round_up(panel.words, S::kLanes));
      tile.sums = sums + column;
      if (all.columns - column <= 2 * S::kLanes && kVectors > 2) {
        multiply_tile<S, T, kTileRows, 2>(tile, prefetch);
      } else if (rows > kTileRows / 2) {
        multiply_tile<S, T, kTileRows, kVectors>(tile, prefetch);
      } else {
        multiply_tile<S, T, kTileRows / 2, kVectors>(tile, prefetch);
      }
    }
    if (panel.finishes) finish(*panel.product, block);
  }
}

template <typename T>
void run_panel(Panel<T> panel, const Operand<T>& b) {
  thread_local Scratch room;
  float* packed = room.floats(kPanel * round_up(panel.words, kWidestVector));
  vectorized([&]<typename S>(S) { pack_columns<S, kTileVectors<S> * S::kLanes>(b, packed); });
  panel.columns = packed;
  const auto multiply = [&]<typename S>(S) { multiply_panel<S>(panel); };
  if constexpr (std::is_same_v<T, float>) {
    vectorized(multiply);
  } else {
    vectorized_with_bf16(multiply);
  }
}

/// Points a panel at the left side, which is copied unless its rows are whole words in a row.
template <typename T>
void take_rows(Panel<T>& panel, const Operand<T>& a, float* sums) {
  panel.words = words_in(a);
  if (a.line_stride != 1 && a.depth % kPerWord<T> == 0) {
    panel.rows = reinterpret_cast<const char*>(a.data);
    panel.row_bytes = a.line_stride * int64_t{sizeof(T)};
    return;
  }
  thread_local Scratch room;
  // An odd number of cache lines, so that rows do not evict each other.
  const int64_t stride = (parts_of(panel.words, kWidestVector) | 1) * kWidestVector;
  float* packed = room.floats(round_up(a.lines, kWidestVector) * stride);
  vectorized([&]<typename S>(S) { pack_rows<S>(a, packed, stride, sums); });
  panel.rows = reinterpret_cast<const char*>(packed);
  panel.row_bytes = stride * int64_t{sizeof(float)};
}

template <typename T>
int64_t depth_part(const Product<T>& p) {
  return even_part(p.a.depth, kMostWords * kPerWord<T>, kWidestVector * kPerWord<T>);
}

template <typename T>
Operand<T> panel_of(const Task<T>& task, int64_t column, int64_t deep) {
  return task.product->b.block(task.column + column, std::min(kPanel, task.columns - column), deep,
                               depth_part(*task.product));
}

template <typename T>
void run_task(const Task<T>& task, const Task<T>* next) {
  const Product<T>& p = *task.product;
  const int64_t part = depth_part(p);
  // Sums in fp32 can take each part of the depth as it comes.
  const bool in_parts = p.sums != nullptr && p.bias == nullptr;
  const int64_t rows = round_up(task.rows, kTileRows);
  thread_local Scratch room;
  float* kept =
      part < p.a.depth && !in_parts ? room.floats(rows * round_up(task.columns, kPanel)) : nullptr;
  for (int64_t deep = 0; deep < p.a.depth; deep += part) {
    const bool last = deep + part >= p.a.depth;
    Panel<T> panel{.product = &p, .continues = deep > 0 && !in_parts, .finishes = last || in_parts};
    take_rows(panel, p.a.block(task.row, task.rows, deep, part),
              p.row_sums != nullptr && task.column == 0 ? p.row_sums + task.row : nullptr);
    for (int64_t column = 0; column < task.columns; column += kPanel) {
      const Operand<T> b = panel_of(task, column, deep);
      panel.block = {task.row, task.rows, task.column + column, b.lines};
      panel.kept = kept != nullptr ? kept + (column * rows) : nullptr;
      if (column + kPanel < task.columns) {
        panel.next = panel_of(task, column + kPanel, deep);
      } else if (!last) {
        panel.next = panel_of(task, 0, deep + part);
      } else {
        panel.next = next != nullptr ? panel_of(*next, 0, 0) : Operand<T>{};
      }
      run_panel(panel, b);
    }
  }
}

/// Cuts a product into at least `parts` tasks, if it is large enough.
template <typename T>
void add_tasks(const Product<T>& p, int64_t parts, std::vector<Task<T>>& tasks) {
  // Each cut makes the other side be packed again, and a left side that lies in rows never is.
  const int64_t panels = parts_of(p.b.lines, kPanel);
  const int64_t fewest = parts_of(p.a.lines, kMostRows);
  const int64_t across =
      p.a.line_stride == 1 ? 1 : std::min(panels, parts / std::gcd(parts, fewest));
  const int64_t down = round_up(fewest, parts_of(parts, across));
  const int64_t rows =
      round_up(parts_of(p.a.lines, down), p.a.line_stride == 1 ? 3 * kWidestVector : kTileRows);
  const int64_t columns = parts_of(panels, across) * kPanel;
  for (int64_t column = 0; column < p.b.lines; column += columns) {
    for (int64_t row = 0; row < p.a.lines; row += rows) {
      tasks.push_back({&p, row, std::min(rows, p.a.lines - row), column,
                       std::min(columns, p.b.lines - column)});
    }
  }
}

}  // namespace

template <typename T>
void tiled_gemm(std::span<const Product<T>> products) {
  const auto work_of = [](const Product<T>& p) {
    // Fetching the right side takes as long as multiplying some rows by it.
    return std::max<int64_t>(p.a.lines, 2 * kTileRows) * p.b.lines * p.a.depth;
  };
  int64_t work = 0;
  for (const Product<T>& p : products) work += work_of(p);
  if (work == 0) return;
  const int64_t threads = std::clamp<int64_t>(work / kLeastPerThread, 1, at::get_num_threads());
  std::vector<Task<T>> tasks;
  for (const Product<T>& p : products) add_tasks(p, parts_of(work_of(p) * threads, work), tasks);
  std::atomic<size_t> taken = 0;
  at::parallel_for(0, threads, 1, [&](int64_t /*begin*/, int64_t /*end*/) {
    for (size_t i = taken++; i < tasks.size(); i = taken++)
      run_task(tasks[i], threads == 1 && i + 1 < tasks.size() ? &tasks[i + 1] : nullptr);
  });
}

template void tiled_gemm(std::span<const Product<float>>);
template void tiled_gemm(std::span<const Product<c10::BFloat16>>);

}  // namespace modex::cpu
