#pragma once

#include "core/json.h"

namespace modex {

/// Scores without those of rejection, which fixtures and an epoch's scores lack.
inline Json accuracies_in(Json scores) {
  for (const char* name : {"oos_recall", "false_rejections", "calibration_error"})
    scores.erase(name);
  return scores;
}

}  // namespace modex
