#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>

#include "core/scores.h"

namespace modex {

/// How far a run has come. The schedule, the data's order and every random draw follow from
/// `steps` and the config, so they need no state of their own.
struct Progress {
  int64_t steps = 0;
  /// Those that have been evaluated. A run can stop between an epoch's last step and that.
  int64_t epochs = 0;
  /// The epoch whose model was saved, or 0. Without a dev split, that is the last one.
  int64_t best_epoch = 0;
  std::optional<Scores> best_dev;
};

nlohmann::ordered_json progress_to_json(const Progress& progress);
Progress progress_from_json(const nlohmann::ordered_json& json);

}  // namespace modex
