#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/data.h"
#include "data/split.h"
#include "text/pair.h"

namespace modex {

/// A way to split a corpus, as rows of its pool.
struct NliVariant {
  PerSplit<std::vector<size_t>> rows;
  bool derived = false;
  /// Why it has no rows.
  std::string absence;

  bool empty() const {
    return std::ranges::all_of(rows.values, [](const auto& split) { return split.empty(); });
  }
};

struct PoolRow {
  Pair pair;
  /// A number in `ImportedPairs::files`, and a line of that file. The line of a generated row is 0.
  size_t file = 0;
  int64_t line = 0;
};

/// All that a store of pairs holds, in memory.
struct ImportedPairs {
  std::vector<PoolRow> pool;
  std::vector<std::string> files;
  std::array<NliVariant, kVariantNames.size()> variants;
  /// The rows labelled "-".
  int64_t skipped = 0;
};

}  // namespace modex
