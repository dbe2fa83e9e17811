#pragma once

#include <ATen/core/Tensor.h>

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "nn/buckets.h"
#include "parallel/device_context.h"
#include "parallel/layout.h"

namespace modex {

struct Parameter {
  enum class Start : uint8_t { kNormal, kZeros, kOnes };
  /// A matrix of a model that only predicts may be 8-bit: a table of rows, or a map's weights.
  enum class Storage : uint8_t { kFloat, kInt8Table, kInt8Map };
  static constexpr double kFirstDeviation = 0.02;

  std::string name;
  std::vector<int64_t> shape;
  Start start = Start::kNormal;
  /// Views into the unit's buffers. `value` is undefined on a rank that does not hold the unit,
  /// and `grad` also when the unit is not being trained.
  at::Tensor value;
  at::Tensor grad;
  /// `value` in the precision that the unit computes in. In fp32 it is the same memory.
  at::Tensor rounded;
  /// An 8-bit `value` is a table's integers, which have `scales`, or what `pack_int8` fills.
  Storage storage = Storage::kFloat;
  at::Tensor scales;

  /// A table's rows, in fp32.
  at::Tensor rows(const at::Tensor& indices) const;
  /// What activations x are multiplied by, as `run_gemms` takes it.
  at::Tensor right_side_for(const at::Tensor& x) const {
    return storage == Storage::kInt8Map ? value : like(x).t();
  }
  /// The weights to combine with activations x.
  const at::Tensor& like(const at::Tensor& x) const {
    return x.scalar_type() == at::kFloat ? value : rounded;
  }

  bool decays() const { return shape.size() > 1; }
  /// Drawn from the seed and the name, on the CPU, so that neither layout nor device changes it.
  at::Tensor first_value(uint64_t seed) const;
};

/// One of a parameter's tensors, or none if there is no such parameter.
inline at::Tensor tensor_of(const Parameter* parameter, at::Tensor Parameter::* member) {
  return parameter != nullptr ? parameter->*member : at::Tensor();
}

/// Parameters that are placed, reduced, updated and saved together.
struct Unit {
  enum class Role : uint8_t { kEncoder, kExpert, kHead };

  /// Safe as a file name.
  std::string name;
  /// An expert lives only on its holders. Every other unit is replicated on all ranks.
  Role role = Role::kEncoder;
  /// Set when only the rows routed to one branch use the unit.
  std::optional<int> branch;
  /// An expert's number in the placement.
  int expert_number = 0;
  bool trainable = true;
  /// Set when its values may change even while it is frozen, so that a save always writes it.
  bool refitted = false;
  /// Set for the units that only look rows up or give logits, and gain nothing from rounding.
  bool always_fp32 = false;
  std::deque<Parameter> parameters;

  // Set by UnitRegistry.
  size_t index = 0;
  /// The one rank that writes its files.
  int owner_rank = 0;
  // Where it learns: all ranks' parts of its buffers, this rank's, and whether others hold it too.
  std::vector<Slice> slices;
  Slice slice;
  bool has_copies = false;
  /// All parameters end to end; the first `decaying` numbers take weight decay.
  at::Tensor values;
  at::Tensor grads;
  at::Tensor rounded;
  int64_t decaying = 0;

  const Parameter& declare(std::string parameter_name, std::vector<int64_t> shape,
                           Parameter::Start start);
  /// Experts, whose tensors are named alike, start as copies of each other.
  void initialize(uint64_t seed) const;
  /// Brings `rounded` up to date. Whoever writes `values` calls it.
  void round_values() const;
  /// The expert that this unit is, if it is one.
  std::optional<int> expert() const {
    return role == Role::kExpert ? std::optional(expert_number) : std::nullopt;
  }
  int owner_rank_in(const Placement& placement) const;
  bool held() const { return values.defined(); }
  bool learns_here() const { return grads.defined(); }
  /// Whether a step that routed rows to these branches gave the unit a gradient.
  bool used_by(std::span<const uint8_t> used_branches) const {
    return !branch || used_branches[*branch] != 0;
  }
  int64_t parameter_count() const;
  /// The length of its buffers, in which every tensor starts on a cache line.
  int64_t padded_size() const;
  /// Its 8-bit parameters have a buffer of their own.
  int64_t int8_bytes() const;
  /// The numbers that a background save copies: its weights and two moments, unless it is frozen.
  int64_t snapshot_size() const { return trainable ? 3 * padded_size() : 0; }
};

/// What the optimizer knows of a unit. The moments are those of its `slice`.
struct Moments {
  const Unit* unit = nullptr;
  at::Tensor mean;
  at::Tensor variance;
  /// The steps that used the unit.
  int64_t steps = 0;
};

using UnitSet = std::function<bool(const Unit&)>;
/// Chooses which units learn, among those that the model lets learn.
using TrainableSet = UnitSet;
inline bool all_units(const Unit& /*unit*/) { return true; }
inline bool no_units(const Unit& /*unit*/) { return false; }

/// Every unit of a model, on every rank, in the order that the forward pass reaches them.
class UnitRegistry {
 public:
  Unit& add(Unit unit);

  /// Freezes the units that are not in `trainable`.
  void restrict_to(const TrainableSet& trainable);
  /// Before `allocate`, for a model whose files have 8-bit weights.
  void choose_storage(const std::function<Parameter::Storage(const Unit&, const Parameter&)>& of);
  /// Gives zeroed memory to the units that this rank holds, and gradients to those that learn.
  /// Its experts lie end to end, so that one grouped product can read them all.
  /// `layout` must outlive it.
  void allocate(const Layout& layout, const DeviceContext& context);
  // With `DeviceContext::allocates_units_apart`, that leaves each unit to one of these. Threads may
  // call them for different units.
  void allocate_unit(size_t index);
  /// Gives it the memory of another model's unit. False if their parameters differ.
  bool share_unit(size_t index, const Unit& other);

  /// The bytes of weights that `allocate` takes on each rank, with gradients and Adam's moments.
  std::vector<int64_t> state_bytes(const Placement& placement, std::span<const Bucket> buckets,
                                   at::ScalarType precision) const;
  /// The bytes of the copy that a rank makes in order to write a checkpoint in the background.
  int64_t snapshot_bytes(const Placement& placement, int rank) const;
  int64_t parameter_count() const;
  /// That of the activations. Weights, gradients and moments are always kept in fp32.
  at::ScalarType precision() const { return precision_; }
  const std::deque<Unit>& units() const { return units_; }
  // Once it is allocated.
  const Layout& layout() const { return *layout_; }
  at::Device device() const { return device_; }
  /// As `plan_buckets` gives them, with those of experts that other ranks hold.
  const std::vector<Bucket>& buckets() const { return buckets_; }

 private:
  void attach(Bucket& bucket);

  std::deque<Unit> units_;
  const Layout* layout_ = nullptr;
  at::Device device_ = at::kCPU;
  std::vector<Bucket> buckets_;
  at::ScalarType precision_ = at::kFloat;
};

}  // namespace modex
