#pragma once

#include <string>

namespace modex {

/// Which rows of a store are seen.
struct DataView {
  static constexpr int kAllRows = -1;
  static constexpr int kLastTimestep = 4;
  static constexpr int kLastTrial = 999;

  int timestep = kAllRows;
  /// Which of the random schedules.
  int trial = 0;
};

struct DataConfig {
  /// A store, or a source that is imported on first use.
  std::string path;
  /// The data set to download when there is no path.
  std::string fetch;
  /// How many ranks open the store and stream batches to the others.
  int readers = 1;
  DataView view;
};

}  // namespace modex
