#pragma once

#include <gtest/gtest.h>

#include <functional>

#include "kernels/cpu/isa.h"

namespace modex {

/// Runs `check` with each instruction set that this processor has.
inline void for_each_isa(const std::function<void()>& check) {
  const cpu::Isa before = cpu::isa();
  for (int number = 0; number <= static_cast<int>(cpu::best_isa()); ++number) {
    cpu::isa() = static_cast<cpu::Isa>(number);
    SCOPED_TRACE(name_of(cpu::isa()));
    check();
  }
  cpu::isa() = before;
}

}  // namespace modex
