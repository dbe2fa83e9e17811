#pragma once

#include <string>
#include <vector>

#include "nn/tape.h"
#include "nn/units.h"

namespace modex {

struct Linear {
  Linear(Unit& unit, const std::string& name, int64_t inputs, int64_t outputs,
         Parameter::Start start = Parameter::Start::kNormal);

  /// [rows, inputs] to [rows, outputs]. If nothing before x learns, x gets no gradient.
  at::Tensor operator()(const Tape& tape, const at::Tensor& x, bool x_learns = true) const;
  int64_t outputs() const { return weight->shape[0]; }

  const Parameter* weight;  // [outputs, inputs]
  const Parameter* bias;    // [outputs]
};

/// The next `rows` rows go through `linear`.
struct LinearGroup {
  Linear linear;
  int64_t rows = 0;
};

/// Runs consecutive rows of x through different maps. The groups must cover every row, and there
/// may be none. Where a map has fewer than `width` outputs, the rest are minus infinity.
at::Tensor grouped_linear(const Tape& tape, const at::Tensor& x,
                          const std::vector<LinearGroup>& groups, int64_t width,
                          bool x_learns = true);

}  // namespace modex
