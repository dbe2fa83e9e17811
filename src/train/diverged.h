#pragma once

#include <cstdint>

#include "core/error.h"

namespace modex {

/// All ranks throw it at the same step, with nothing in flight, so they can go on to another run.
class Diverged : public Error {
 public:
  explicit Diverged(int64_t step)
      : Error("the loss or its gradient is not finite at step {}; try a lower train.learning_rate",
              step) {}
};

}  // namespace modex
