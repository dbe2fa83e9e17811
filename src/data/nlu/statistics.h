#pragma once

#include <string>
#include <vector>

#include "data/service/nlu_store.h"
#include "text/domain.h"
#include "text/samples.h"

namespace modex {

/// What one pass over the training split finds.
struct DatasetStatistics {
  /// In name order.
  std::vector<Domain> domains;
  /// Chosen by hash, so that the choice does not depend on other domains.
  Samples samples;
};

DatasetStatistics training_statistics(const NluStore& store);
/// The same of rows in memory, without a record of made splits or any entity rules.
DatasetStatistics training_statistics(std::span<const Utterance> rows);

/// At most `most` training texts, evenly spread.
std::vector<std::string> training_texts(const NluStore& store, int64_t most);

}  // namespace modex
