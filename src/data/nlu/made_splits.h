#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>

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

struct SplitOutcome {
  /// How many rows went where.
  PerSplit<int64_t> moved;
  /// By domain.
  std::map<std::string, MadeSplits> records;
  /// The domains that lack a split which the model's training did not make either.
  std::set<std::string> withheld;
};

/// Moves about a tenth of each intent's texts to dev, and to test, where these are missing. A row's
/// split follows from the seed, its text and its own domain's rows. A `known` domain is split as it
/// was for the model, whose seed `SourceOptions::kModelsSeed` stands for.
SplitOutcome make_splits(std::span<RowEntry> rows, std::span<const LabelGroup> groups, int seed,
                         std::span<const Domain> known);

}  // namespace modex
