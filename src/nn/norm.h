#pragma once

#include <string>
#include <vector>

#include "nn/packing.h"
#include "nn/tape.h"
#include "nn/units.h"

namespace modex {

struct LayerNorm {
  LayerNorm(Unit& unit, const std::string& name, int64_t width, double norm_epsilon);
  at::Tensor operator()(const Tape& tape, const at::Tensor& x) const;

  const Parameter* weight;
  const Parameter* bias;
  double epsilon;
};

/// The next `rows` rows go through `norm`.
struct NormGroup {
  const LayerNorm* norm;
  int64_t rows = 0;
};

using Block = std::function<at::Tensor(const Tape&, const at::Tensor&)>;

/// norm(x + dropout(block(x))). `place` names the dropout's mask.
at::Tensor residual_norm(const Tape& tape, const at::Tensor& x, const Block& block,
                         const PackingPtr& packing, std::string_view place,
                         std::vector<NormGroup> groups);

}  // namespace modex
