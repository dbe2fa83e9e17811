#pragma once

#include <string>
#include <vector>

#include "nn/packing.h"
#include "nn/tape.h"
#include "nn/units.h"

namespace modex {

struct LayerNorm {
  LayerNorm(Unit& unit, const std::string& name, int64_t width, double norm_epsilon,
            bool has_bias = true);
  LayerNorm(const Parameter& scales, double norm_epsilon)
      : weight(&scales), epsilon(norm_epsilon) {}
  at::Tensor operator()(const Tape& tape, const at::Tensor& x) const;

  const Parameter* weight;
  const Parameter* bias = nullptr;
  double epsilon;
};

/// The next `rows` rows go through `norm`.
struct NormGroup {
  const LayerNorm* norm;
  int64_t rows = 0;
};

at::Tensor layer_norm(const Tape& tape, const at::Tensor& x, std::vector<NormGroup> groups);
/// A norm with no parameters.
at::Tensor standardize(const Tape& tape, const at::Tensor& x, double epsilon);

using Block = std::function<at::Tensor(const Tape&, const at::Tensor&)>;

/// norm(x + dropout(block(x))). `place` names the dropout's mask.
at::Tensor residual_norm(const Tape& tape, const at::Tensor& x, const Block& block,
                         const PackingPtr& packing, std::string_view place,
                         std::vector<NormGroup> groups);

/// x + dropout(block(norm(x))), with no norm if there are no groups. Unless `x_learns`, x gets no
/// gradient.
at::Tensor pre_norm_residual(const Tape& tape, const at::Tensor& x, const Block& block,
                             const PackingPtr& packing, std::string_view place,
                             std::vector<NormGroup> groups, bool x_learns = true);
bool any_learns(const std::vector<NormGroup>& groups);

}  // namespace modex
