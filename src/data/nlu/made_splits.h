#pragma once

#include <cstdint>
#include <span>

#include "data/nlu/domain_rules.h"
#include "data/split.h"

namespace modex {

/// What an import keeps in memory of each row.
struct RowEntry {
  enum class Given : uint8_t { kNo, kByName, kByField, kFixed };

  /// Its `text_key`.
  uint64_t key = 0;
  uint32_t group = 0;
  Split split = Split::kTrain;
  Given given = Given::kNo;
};

/// Moves about a tenth of each intent's texts to dev, and to test, where these are missing. A row's
/// split follows from the seed, its text and its own domain's rows. Returns how many went where.
PerSplit<int64_t> make_splits(std::span<RowEntry> rows, std::span<const LabelGroup> groups,
                              int seed);

}  // namespace modex
