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
  /// The first epoch with the highest dev score, and that score. A later one may be the best.
  int64_t peak_epoch = 0;
  double peak = 0;

  /// Ends an epoch, and returns whether its model is the best so far. A later epoch has trained for
  /// longer, so it is, unless dev `can_choose` and clearly finds it worse.
  bool end_epoch(const std::optional<Scores>& dev, bool can_choose);
  /// Whether dev has had room for a gain in the last so many epochs, and has shown none.
  bool has_stalled(int patience) const;
};

nlohmann::ordered_json progress_to_json(const Progress& progress);
Progress progress_from_json(const nlohmann::ordered_json& json);

}  // namespace modex
