#pragma once

#include <cstdint>
#include <optional>

#include "core/scores.h"

namespace modex {

struct StepRecord {
  /// Both from 1.
  int64_t step = 0;
  int64_t epoch = 0;
  double loss = 0;
  /// Before clipping.
  double grad_norm = 0;
  double learning_rate = 0;
  int64_t utterances = 0;
  double seconds = 0;
};

struct EpochRecord {
  int64_t step = 0;
  int64_t epoch = 0;
  std::optional<Scores> dev;
  bool best = false;
};

/// Hears of a run as it goes.
class Reporter {
 public:
  virtual ~Reporter() = default;
  virtual void on_step(const StepRecord& record) = 0;
  virtual void on_epoch(const EpochRecord& record) = 0;
};

}  // namespace modex
