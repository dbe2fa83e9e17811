#pragma once

#include <string>

namespace modex {

struct DataConfig {
  /// A store, or a source that is imported on first use.
  std::string path;
  /// The data set to download when there is no path.
  std::string fetch;
  /// How many ranks open the store and stream batches to the others.
  int readers = 1;
};

}  // namespace modex
