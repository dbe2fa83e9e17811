#include "kernels/cpu/int8_gemm.h"

#include <ATen/Parallel.h>

#include <atomic>
#include <cmath>
#include <limits>
#include <vector>

#include "kernels/cpu/int8_tile.h"
#include "kernels/cpu/scratch.h"

namespace modex::cpu {
namespace {

static_assert(Int8Panel::kColumns == kPanel);

/// As bytes, they stay in the second cache while the panels pass.
constexpr int64_t kMostInt8Rows = 192;
constexpr int64_t kLeastInt8PerThread = int64_t{1} << 21;

/// Some rows times some panels, which one thread computes.
struct Int8Task {
  const Int8Product* product;
  int64_t row;
  int64_t rows;
  int64_t panel;
  int64_t panels;
};

/// A row's number is its byte times `step`, plus `lowest`.
struct RowRange {
  float step;
  float lowest;
};

/// Writes whole vectors. Zero stays exact, or the many numbers near it would all err one way.
template <typename S>
RowRange quantize_row(const float* row, int64_t size, uint8_t* bytes) {
  using Floats = S::Floats;
  constexpr float kSteps = 254;
  constexpr float kRounder = 0x1.8p23F;  // Adding it leaves the nearest integer in the low bits.
  const auto lesser = [](Floats a, Floats b) { return S::min(a, b); };
  const auto greater = [](Floats a, Floats b) { return S::max(a, b); };
  Floats low = {};
  Floats high = {};
  for (int64_t at = 0; at < size; at += 2 * S::kLanes) {
    const Floats x = S::load(row + at, size - at);
    const Floats y = S::load(row + at + S::kLanes, size - at - S::kLanes);
    low = lesser(low, lesser(x, y));
    high = greater(high, greater(x, y));
  }
  const float lowest = S::reduce(low, lesser)[0];
  const float highest = S::reduce(high, greater)[0];
  const float step = std::max((highest - lowest) / kSteps, std::numeric_limits<float>::min());
  const float per_step = 1 / step;
  const float zero = std::ceil((-lowest * per_step) - 0.25F);
  for (int64_t at = 0; at < size; at += S::kLanes) {
    const Floats rounded = (S::load(row + at, size - at) * per_step) + (zero + kRounder);
    S::write(bytes + at, __builtin_convertvector(S::bits(rounded), typename S::Bytes));
  }
  return {step, -zero * step};
}

template <typename S, int Rows = kTileRows>
void multiply_int8_rows(const Int8Tile& tile, int64_t rows) {
  if (rows == Rows) return multiply_int8_tile<S, Rows>(tile);
  if constexpr (Rows > 1) multiply_int8_rows<S, Rows - 1>(tile, rows);
}

/// Within 2.1e-4, which is far less than the step that the next product rounds it to.
template <typename S>
S::Floats rough_gelu(typename S::Floats x) {
  constexpr float kFarthest = 4;
  const auto distance = S::min(S::floats(S::bits(x) & 0x7fffffffU), S::all(kFarthest));
  auto series = S::all(6.37522438e-4F);
  for (const float next :
       {-7.30122415e-3F, 2.79995623e-2F, -2.70541607e-2F, -6.6592306e-2F, 0.125159212F})
    series = (series * distance) + next;
  return S::max(x, S::all(0)) + (distance * (distance - kFarthest) * series);
}

/// A panel's sums for a few rows.
struct Int8Sums {
  const int8_t* panel;
  int64_t column;
  int64_t row;
  int64_t rows;
  const RowRange* ranges;
  const uint32_t* sums;
};

template <typename S>
void finish_int8(const Product<float>& p, const Int8Sums tile, auto store) {
  using Floats = S::Floats;
  const int64_t stride = p.stride;
  const auto finish = [&](int64_t column, int64_t count) {
    const int8_t* word = tile.panel + (column * Int8Panel::kPerWord);
    const auto scales = S::template read<Floats>(word + Int8Panel::kScales);
    const auto totals = S::template read<Floats>(word + Int8Panel::kTotals);
    const Floats bias =
        p.bias != nullptr ? S::load(p.bias + tile.column + column, count) : Floats{};
    float* out = p.out + (tile.row * stride) + tile.column + column;
    for (int64_t i = 0; i < tile.rows; ++i, out += stride) {
      const auto sum = S::template read<typename S::Integers>(tile.sums + (i * kPanel) + column);
      const auto [step, lowest] = tile.ranges[i];
      const Floats offset = (totals * lowest) + bias;
      store(out, (__builtin_convertvector(sum, Floats) * scales * step) + offset, count);
    }
  };
  const int64_t columns = std::min(kPanel, p.b.lines - tile.column);
  int64_t column = 0;
  for (; column + S::kLanes <= columns; column += S::kLanes) finish(column, S::kLanes);
  if (column < columns) finish(column, columns - column);
}

[[gnu::noinline]] void finish_int8(const Product<float>& p, const Int8Sums& tile) {
  vectorized([&]<typename S>(S) {
    if (p.accumulate) {
      finish_int8<S>(p, tile,
                     [](float* to, auto x, int64_t n) { S::store(to, x + S::load(to, n), n); });
    } else if (p.gelu) {
      finish_int8<S>(p, tile,
                     [](float* to, auto x, int64_t n) { S::store(to, rough_gelu<S>(x), n); });
    } else {
      finish_int8<S>(p, tile, [](float* to, auto x, int64_t n) { S::store(to, x, n); });
    }
  });
}

/// `all` is of all the rows, and `tile` of the first.
template <typename S>
void multiply_int8_panel(const Product<float>& p, Int8Sums all, Int8Tile tile) {
  constexpr int64_t kStrip = int64_t{kTileVectors<S>} * S::kLanes;
  alignas(kCacheLine) std::array<uint32_t, kTileRows * kPanel> sums;
  const int8_t* next = all.panel + Int8Panel::bytes(p.a.depth);
  const int64_t columns = std::min(kPanel, p.b.lines - all.column);
  int64_t row = 0;
  // Tiles of even heights, as a low one would wait for its weights.
  for (int64_t left = parts_of(all.rows, kTileRows); left > 0; --left) {
    const int64_t rows = parts_of(all.rows - row, left);
    for (int64_t column = 0; column < columns; column += kStrip) {
      // A strip as wide as the panel fetches half of the next one, in turns.
      tile.ahead =
          next + ((kStrip == kPanel ? left % 2 * kPanel / 2 : column) * Int8Panel::kPerWord);
      tile.columns = all.panel + (column * Int8Panel::kPerWord);
      tile.sums = sums.data() + column;
      multiply_int8_rows<S>(tile, rows);
    }
    finish_int8(p, {all.panel, all.column, all.row + row, rows, all.ranges + row, sums.data()});
    row += rows;
    tile.rows += rows * tile.row_bytes;
  }
}

void run_int8_task(const Int8Task& task) {
  const Product<float>& p = task.product->floats;
  // An odd number of cache lines, so that rows do not evict each other.
  const int64_t row_bytes = (parts_of(p.a.depth, kCacheLine) | 1) * kCacheLine;
  thread_local Scratch room;
  auto* bytes = reinterpret_cast<uint8_t*>(room.floats(task.rows * row_bytes / 4));
  std::array<RowRange, kMostInt8Rows> ranges;
  vectorized([&]<typename S>(S) {
    for (int64_t i = 0; i < task.rows; ++i)
      ranges[i] = quantize_row<S>(p.a.at(task.row + i, 0), p.a.depth, bytes + (i * row_bytes));
  });
  for (int64_t panel = task.panel; panel < task.panel + task.panels; ++panel) {
    const Int8Sums all{task.product->panels + (panel * Int8Panel::bytes(p.a.depth)), panel * kPanel,
                       task.row, task.rows, ranges.data()};
    const Int8Tile tile{
        .rows = bytes, .row_bytes = row_bytes, .words = Int8Panel::words(p.a.depth)};
    vectorized_with_vnni([&]<typename S>(S) { multiply_int8_panel<S>(p, all, tile); });
  }
}

/// Cuts a product into about `parts` tasks or more: by rows if it has many, and else by panels.
void add_int8_tasks(const Int8Product& product, int64_t parts, std::vector<Int8Task>& tasks) {
  constexpr int64_t kFewRows = int64_t{4} * kTileRows;
  const int64_t lines = product.floats.a.lines;
  const int64_t all_panels = Int8Panel::count(product.floats.b.lines);
  const bool by_rows = lines >= parts * kFewRows;
  const int64_t down = round_up(parts_of(lines, kMostInt8Rows), by_rows ? parts : 1);
  const int64_t rows = parts_of(lines, std::max<int64_t>(down, 1));
  const int64_t panels = parts_of(all_panels, by_rows ? 1 : std::max<int64_t>(parts, 1));
  for (int64_t row = 0; row < lines; row += rows) {
    for (int64_t panel = 0; panel < all_panels; panel += panels) {
      tasks.push_back({&product, row, std::min(rows, lines - row), panel,
                       std::min(panels, all_panels - panel)});
    }
  }
}

}  // namespace

void int8_gemm(std::span<const Int8Product> products) {
  const auto work_of = [](const Int8Product& one) {
    return one.floats.a.lines * one.floats.b.lines * one.floats.a.depth;
  };
  int64_t work = 0;
  for (const Int8Product& product : products) work += work_of(product);
  if (work == 0) return;
  const int64_t threads = std::clamp<int64_t>(work / kLeastInt8PerThread, 1, at::get_num_threads());
  std::vector<Int8Task> tasks;
  for (const Int8Product& product : products) {
    if (work_of(product) > 0)
      add_int8_tasks(product, parts_of(work_of(product) * threads, work), tasks);
  }
  std::atomic<size_t> taken = 0;
  at::parallel_for(0, threads, 1, [&](int64_t /*begin*/, int64_t /*end*/) {
    for (size_t i = taken++; i < tasks.size(); i = taken++) run_int8_task(tasks[i]);
  });
}

}  // namespace modex::cpu
