#pragma once

#include "models/ops/pass.h"

namespace modex {

/// The exact form, x Φ(x).
at::Tensor gelu(const Pass& pass, const at::Tensor& x);

}  // namespace modex
