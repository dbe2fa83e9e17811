#pragma once

#include <ATen/core/Tensor.h>

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "parallel/layout.h"

namespace modex {

struct Parameter {
  enum class Start : uint8_t { kNormal, kZeros, kOnes };

  std::string name;
  std::vector<int64_t> shape;
  Start start = Start::kNormal;
  /// Views into the unit's buffers. `value` is undefined on a rank that does not hold the unit,
  /// and `grad` also when the unit is not being trained.
  at::Tensor value;
  at::Tensor grad;

  bool decays() const { return shape.size() > 1; }
};

/// Parameters that are placed, reduced, updated and saved together.
struct Unit {
  enum class Role : uint8_t { kEncoder, kExpert, kHead };

  /// Safe as a file name.
  std::string name;
  /// An expert lives only on its owners. Every other unit is replicated on all ranks.
  Role role = Role::kEncoder;
  /// Set when only the rows routed to one branch use the unit. It is an expert's number too.
  std::optional<int> branch;
  bool trainable = true;
  std::deque<Parameter> parameters;

  // Set by UnitRegistry.
  size_t index = 0;
  /// The one rank that counts this unit in the clipping norm and writes its file.
  int keeper = 0;
  /// All parameters end to end; the first `decaying` numbers take weight decay.
  at::Tensor values;
  at::Tensor grads;
  int64_t decaying = 0;

  const Parameter& declare(std::string parameter_name, std::vector<int64_t> shape,
                           Parameter::Start start);
  /// Draws the first weights from the seed and each tensor's name, so that experts, whose tensors
  /// are named alike, start as copies of each other on any layout.
  void initialize(uint64_t seed) const;
  /// The expert that this unit is, if it is one.
  std::optional<int> expert() const { return role == Role::kExpert ? branch : std::nullopt; }
  bool held() const { return values.defined(); }
  bool learns_here() const { return grads.defined(); }
  /// Whether a step that routed rows to these branches gave the unit a gradient.
  bool used_by(std::span<const uint8_t> used_branches) const {
    return !branch || used_branches[*branch] != 0;
  }
  int64_t parameter_count() const;
};

/// Chooses which units learn, among those that the model lets learn.
using TrainableSet = std::function<bool(const Unit&)>;
inline bool all_units(const Unit& /*unit*/) { return true; }
inline bool no_units(const Unit& /*unit*/) { return false; }

/// Every unit of a model, on every rank, in the order that the forward pass reaches them.
class UnitRegistry {
 public:
  Unit& add(Unit unit);

  /// Gives zeroed memory to the units that this rank holds, and gradients to those that learn.
  void allocate(const Layout& layout, at::Device device, const TrainableSet& trainable);

  const std::deque<Unit>& units() const { return units_; }
  /// The gradients of all trainable replicated units, end to end in registry order.
  const at::Tensor& replicated_grads() const { return replicated_grads_; }

 private:
  std::deque<Unit> units_;
  at::Tensor replicated_grads_;
};

}  // namespace modex
