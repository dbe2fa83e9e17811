#pragma once

#include <string>
#include <vector>

#include "nn/tape.h"
#include "nn/units.h"

namespace modex {

struct Linear {
  Linear(Unit& unit, const std::string& name, int64_t inputs, int64_t outputs,
         Parameter::Start start = Parameter::Start::kNormal, bool has_bias = true);

  /// [rows, inputs] to [rows, outputs]. If nothing before x learns, x gets no gradient.
  at::Tensor operator()(const Tape& tape, const at::Tensor& x, bool x_learns = true) const;
  int64_t inputs() const { return weight->shape[1]; }
  int64_t outputs() const { return weight->shape[0]; }
  bool learns() const { return weight->grad.defined(); }

  const Parameter* weight;  // [outputs, inputs]
  const Parameter* bias;    // [outputs], or null
};

/// The next `rows` rows go through `linear`.
struct LinearGroup {
  Linear linear;
  int64_t rows = 0;
};

/// Consecutive rows that go through different maps: the three products, without a tape.
class GroupedMaps {
 public:
  virtual ~GroupedMaps() = default;

  /// Each returns its result, which is added to `sum` if there is one.
  virtual at::Tensor outputs(const at::Tensor& x, const at::Tensor& sum) const = 0;
  virtual at::Tensor input_grads(const at::Tensor& grad, const at::Tensor& sum) const = 0;
  /// With a GELU after the maps. `slopes` may be undefined.
  virtual at::Tensor activations(const at::Tensor& x, const at::Tensor& slopes) const = 0;
  /// With a GELU before them.
  virtual at::Tensor activation_grads(const at::Tensor& grad, const at::Tensor& slopes) const = 0;
  virtual void add_weight_grads(const at::Tensor& grad, const at::Tensor& x) const = 0;
  virtual bool learns() const = 0;
  virtual int64_t inputs() const = 0;
  virtual int64_t width() const = 0;
};
using MapsPtr = std::shared_ptr<const GroupedMaps>;

/// The groups must cover every row, and there may be none. Where a map has fewer than `width`
/// outputs, the rest are minus infinity.
MapsPtr maps_of(std::vector<LinearGroup> groups, int64_t inputs, int64_t width);

at::Tensor linear(const Tape& tape, const at::Tensor& x, const MapsPtr& maps, bool x_learns = true);
/// down(gelu(up(x))), which is added to `sum` if there is one. If `up` has twice as many outputs as
/// `down` has inputs, GEGLU takes the place of GELU.
at::Tensor feed_forward(const Tape& tape, const at::Tensor& x, const MapsPtr& up,
                        const MapsPtr& down, const at::Tensor& sum = {});

}  // namespace modex
