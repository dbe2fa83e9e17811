#pragma once

#include <string>

#include "core/stopwatch.h"
#include "train/reporter.h"

namespace modex {

/// A row per epoch on standard error, and a progress line in between.
class ProgressTable final : public Reporter {
 public:
  ProgressTable(int64_t total_steps, std::string_view rate_unit)
      : total_steps_(total_steps), rate_unit_(rate_unit) {}
  void on_start(int64_t steps, int64_t /*epochs*/) override { first_step_ = steps; }
  void on_step(const StepRecord& record) override;
  void on_epoch(const EpochRecord& record) override;

 private:
  struct Totals {
    double steps = 0;
    double loss = 0;
    double utterances = 0;
    double seconds = 0;
  };

  std::string time_left(int64_t step) const;

  int64_t total_steps_;
  std::string_view rate_unit_;
  int64_t first_step_ = 0;
  Stopwatch elapsed_;
  Totals epoch_;
  bool header_shown_ = false;
};

}  // namespace modex
