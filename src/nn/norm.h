#pragma once

#include <string>

#include "nn/tape.h"
#include "nn/units.h"

namespace modex {

class LayerNorm {
 public:
  LayerNorm(Unit& unit, const std::string& name, int64_t width, double epsilon);
  at::Tensor operator()(const Tape& tape, const at::Tensor& x) const;

 private:
  const Parameter* weight_;
  const Parameter* bias_;
  double epsilon_;
};

}  // namespace modex
