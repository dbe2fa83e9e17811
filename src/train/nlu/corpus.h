#pragma once

#include "config/data.h"
#include "data/nlu/statistics.h"
#include "data/service/service.h"

namespace modex {

/// A config's data, imported, checked and surveyed. All ranks build it together.
struct NluCorpus {
  /// Rows that name no domain are matched to the `known` ones.
  NluCorpus(const DataConfig& config, Channel& channel, std::span<const Domain> known = {});

  NluService service;
  NluSummary summary;
  /// Only rank 0 has its samples.
  DatasetStatistics statistics;
};

}  // namespace modex
