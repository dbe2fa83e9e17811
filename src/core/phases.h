#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string_view>

#include "core/stopwatch.h"

namespace modex {

/// The parts of a training step, for `bench`.
enum class Phase : uint8_t {
  kData,
  kAttention,
  kFeedForward,
  kExperts,
  kExchange,
  kReduction,
  kOptimizer,
  kOther
};
constexpr auto kPhaseNames =
    std::to_array<std::string_view>({"data", "attention", "feed_forward", "experts", "exchange",
                                     "reduction", "optimizer", "other"});
using PhaseSeconds = std::array<double, kPhaseNames.size()>;

/// While it lives, this thread's work belongs to `phase`. Almost free unless a clock is running.
class InPhase {
 public:
  explicit InPhase(Phase phase);
  InPhase(const InPhase&) = delete;
  InPhase& operator=(const InPhase&) = delete;
  /// It may wait for the device, which can fail.
  ~InPhase() noexcept(false);

  static Phase current();

 private:
  Phase outer_;
};

/// While it lives, it adds up this thread's time by phase.
class PhaseClock {
 public:
  /// `settle` waits for the device, so that queued work counts for the phase that queued it.
  explicit PhaseClock(std::function<void()> settle);
  PhaseClock(const PhaseClock&) = delete;
  PhaseClock& operator=(const PhaseClock&) = delete;
  ~PhaseClock();

  /// Gives the time since the last call to the current phase, and returns the totals.
  const PhaseSeconds& lap();

 private:
  std::function<void()> settle_;
  Stopwatch since_lap_;
  PhaseSeconds seconds_{};
};

}  // namespace modex
