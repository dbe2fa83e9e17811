#pragma once

#include <map>
#include <string>
#include <vector>

#include "data/service/nlu_store.h"
#include "text/domain.h"

namespace modex {

/// What one pass over the training split finds.
struct DatasetStatistics {
  static constexpr size_t kSamplesPerDomain = 256;

  /// In name order.
  std::vector<Domain> domains;
  /// Some texts of each domain, chosen by hash: the choice does not depend on other domains.
  std::map<std::string, std::vector<std::string>> samples;
};

DatasetStatistics training_statistics(const NluStore& store);

/// At most `most` training texts, evenly spread.
std::vector<std::string> training_texts(const NluStore& store, int64_t most);

}  // namespace modex
