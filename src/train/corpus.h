#pragma once

#include "data/config.h"
#include "data/service.h"
#include "data/survey.h"

namespace modex {

/// A config's data, imported, checked and surveyed. All ranks build it together.
struct Corpus {
  Corpus(const DataConfig& config, Channel& channel);

  DatasetService service;
  StoreSummary summary;
  /// Only rank 0 has its samples.
  Survey survey;
};

}  // namespace modex
