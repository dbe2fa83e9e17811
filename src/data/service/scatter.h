#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "data/service/service.h"

namespace modex {

/// Rows to be read once, each by one rank.
struct Scatter {
  Split split = Split::kTrain;
  /// Empty for all.
  std::vector<std::string> domains;
  /// Chooses a row's rank, on a reader's thread. Without it the ranks take turns.
  std::function<int(const Utterance&)> rank_of;
};

/// Streams the rows in batches. All ranks call it together, and each `visit`s as many times as the
/// others, perhaps with no rows.
void scatter_rows(NluService& service, const Scatter& scatter,
                  const std::function<void(std::span<const Utterance>)>& visit);

}  // namespace modex
