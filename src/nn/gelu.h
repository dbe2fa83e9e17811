#pragma once

#include "nn/tape.h"

namespace modex {

/// The exact form, x Φ(x).
at::Tensor gelu(const Tape& tape, const at::Tensor& x);

}  // namespace modex
