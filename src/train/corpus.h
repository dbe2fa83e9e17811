#pragma once

#include "data/config.h"
#include "data/service.h"
#include "data/survey.h"

namespace modex {

/// A config's data, imported, checked and surveyed. All ranks build it together.
struct Corpus {
  /// Rows that name no domain are matched to the `known` ones.
  Corpus(const DataConfig& config, Channel& channel, std::span<const Domain> known = {});

  DatasetService service;
  StoreSummary summary;
  /// Only rank 0 has its samples.
  Survey survey;
};

}  // namespace modex
