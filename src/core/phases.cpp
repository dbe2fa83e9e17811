#include "core/phases.h"

#include <exception>
#include <utility>

namespace modex {
namespace {

thread_local Phase current_phase = Phase::kOther;
thread_local PhaseClock* running_clock = nullptr;

void switch_to(Phase phase) {
  if (running_clock != nullptr && phase != current_phase && std::uncaught_exceptions() == 0)
    running_clock->lap();
  current_phase = phase;
}

}  // namespace

InPhase::InPhase(Phase phase) : outer_(current_phase) { switch_to(phase); }

InPhase::~InPhase() noexcept(false) { switch_to(outer_); }

Phase InPhase::current() { return current_phase; }

PhaseClock::PhaseClock(std::function<void()> settle) : settle_(std::move(settle)) {
  running_clock = this;
}

PhaseClock::~PhaseClock() { running_clock = nullptr; }

const PhaseSeconds& PhaseClock::lap() {
  settle_();
  seconds_.at(static_cast<size_t>(current_phase)) += std::exchange(since_lap_, {}).seconds();
  return seconds_;
}

}  // namespace modex
