#include "nn/units.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <c10/util/accumulate.h>
#include <sys/mman.h>

#include "core/random.h"
#include "kernels/int8.h"
#include "kernels/tensors.h"

namespace modex {
namespace {

int64_t padded_size_of(const Parameter& parameter) {
  constexpr int64_t kLine = Sharding::kLine;  // A cache line of two-byte numbers.
  if (parameter.storage != Parameter::Storage::kFloat) return 0;
  return (c10::multiply_integers(parameter.shape) + kLine - 1) / kLine * kLine;
}

int64_t int8_bytes_of(const Parameter& parameter) {
  if (parameter.storage == Parameter::Storage::kFloat) return 0;
  return parameter.storage == Parameter::Storage::kInt8Map
             ? packed_int8_bytes(parameter.shape[0], parameter.shape[1])
             : c10::multiply_integers(parameter.shape);
}

bool is_rounded(const Unit& unit, at::ScalarType precision) {
  return precision != at::kFloat && !unit.always_fp32;
}

/// Zeros that take memory only where they are written to.
at::Tensor untouched_zeros(int64_t size, const at::TensorOptions& options) {
  const size_t bytes = size * options.dtype().itemsize();
  void* start = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  ::madvise(start, bytes, MADV_HUGEPAGE);
  return at::from_blob(start, {size}, [bytes](void* data) { ::munmap(data, bytes); }, options);
}

/// Points `buffer` of each of the units into one new tensor.
void allocate_together(const std::vector<Unit*>& units, at::Tensor Unit::* buffer,
                       const at::TensorOptions& options) {
  int64_t size = 0;
  for (const Unit* unit : units) size += unit->padded_size();
  // A model that only predicts may never load some of its experts.
  const bool on_demand =
      size > 0 && options.device().is_cpu() && std::ranges::all_of(units, [](const Unit* unit) {
        return unit->expert() && !unit->trainable;
      });
  const at::Tensor all = on_demand ? untouched_zeros(size, options) : large_zeros(size, options);
  int64_t offset = 0;
  for (Unit* unit : units) {
    unit->*buffer = all.narrow(0, offset, unit->padded_size());
    offset += unit->padded_size();
  }
}

void allocate_buffers(const std::vector<Unit*>& units, at::Device device,
                      at::ScalarType precision) {
  std::vector<Unit*> learning;
  std::vector<Unit*> rounded;
  for (Unit* unit : units) {
    if (unit->trainable) learning.push_back(unit);
    if (is_rounded(*unit, precision)) rounded.push_back(unit);
  }
  allocate_together(units, &Unit::values, at::device(device).dtype(at::kFloat));
  for (Unit* unit : units) unit->rounded = unit->values;
  allocate_together(rounded, &Unit::rounded, at::device(device).dtype(precision));
  allocate_together(learning, &Unit::grads, at::device(device).dtype(at::kFloat));
}

void make_views(Unit& unit) {
  int64_t offset = 0;
  for (const bool decaying : {true, false}) {
    for (Parameter& parameter : unit.parameters) {
      if (parameter.decays() != decaying || parameter.storage != Parameter::Storage::kFloat)
        continue;
      const int64_t size = c10::multiply_integers(parameter.shape);
      parameter.value = unit.values.narrow(0, offset, size).view(parameter.shape);
      parameter.rounded = unit.rounded.narrow(0, offset, size).view(parameter.shape);
      if (unit.learns_here())
        parameter.grad = unit.grads.narrow(0, offset, size).view(parameter.shape);
      offset += padded_size_of(parameter);
    }
    if (decaying) unit.decaying = offset;
  }
}

void allocate_int8(Unit& unit) {
  if (unit.int8_bytes() == 0) return;
  const at::Tensor all = large_zeros(unit.int8_bytes(), at::kChar);
  int64_t offset = 0;
  for (Parameter& parameter : unit.parameters) {
    if (parameter.storage == Parameter::Storage::kFloat) continue;
    parameter.value = all.narrow(0, offset, int8_bytes_of(parameter));
    offset += parameter.value.numel();
    if (parameter.storage != Parameter::Storage::kInt8Table) continue;
    parameter.value = parameter.value.view(parameter.shape);
    parameter.scales = large_zeros(parameter.shape[0], at::kFloat);
  }
}

}  // namespace

at::Tensor Parameter::first_value(uint64_t seed) const {
  const at::Tensor first = at::empty(shape, at::kFloat);
  if (start != Start::kNormal) return first.fill_(start == Start::kOnes ? 1 : 0);
  return first.normal_(0, kFirstDeviation,
                       at::detail::createCPUGenerator(Random(seed).fork(name).next()));
}

at::Tensor Parameter::rows(const at::Tensor& indices) const {
  at::Tensor found = value.index_select(0, indices);
  if (storage == Storage::kFloat) return found;
  return found.to(at::kFloat).mul_(scales.index_select(0, indices).unsqueeze(1));
}

const Parameter& Unit::declare(std::string parameter_name, std::vector<int64_t> shape,
                               Parameter::Start start) {
  parameters.push_back({std::move(parameter_name), std::move(shape), start});
  return parameters.back();
}

void Unit::initialize(uint64_t seed) const {
  if (!held()) return;
  for (const Parameter& parameter : parameters) parameter.value.copy_(parameter.first_value(seed));
  round_values();
}

void Unit::round_values() const {
  if (held() && !rounded.is_same(values)) rounded.copy_(values);
}

int Unit::owner_rank_in(const Placement& placement) const {
  if (role != Role::kExpert) return static_cast<int>(index % placement.ranks());
  const std::vector<int>& holders = placement.holders(expert_number);
  return holders[expert_number % holders.size()];
}

int64_t Unit::padded_size() const {
  int64_t size = 0;
  for (const Parameter& parameter : parameters) size += padded_size_of(parameter);
  return size;
}

int64_t Unit::int8_bytes() const {
  int64_t bytes = 0;
  for (const Parameter& parameter : parameters) bytes += int8_bytes_of(parameter);
  return bytes;
}

int64_t Unit::parameter_count() const {
  int64_t count = 0;
  for (const Parameter& parameter : parameters) count += c10::multiply_integers(parameter.shape);
  return count;
}

Unit& UnitRegistry::add(Unit unit) {
  unit.index = units_.size();
  return units_.emplace_back(std::move(unit));
}

void UnitRegistry::restrict_to(const TrainableSet& trainable) {
  for (Unit& unit : units_) unit.trainable = unit.trainable && trainable(unit);
}

void UnitRegistry::choose_storage(
    const std::function<Parameter::Storage(const Unit&, const Parameter&)>& of) {
  for (Unit& unit : units_) {
    for (Parameter& parameter : unit.parameters) parameter.storage = of(unit, parameter);
  }
}

void UnitRegistry::allocate(const Layout& layout, const DeviceContext& context) {
  std::vector<Unit*> replicated;
  std::vector<Unit*> experts;
  for (Unit& unit : units_) {
    const std::optional<int> expert = unit.expert();
    unit.owner_rank = unit.owner_rank_in(layout.placement());
    if (!expert) replicated.push_back(&unit);
    if (expert && layout.holds(*expert)) experts.push_back(&unit);
  }
  layout_ = &layout;
  device_ = context.device;
  precision_ = context.precision;
  if (context.allocates_units_apart) return;
  allocate_buffers(replicated, device_, precision_);
  allocate_buffers(experts, device_, precision_);
  for (Unit& unit : units_) {
    if (!unit.held()) continue;
    make_views(unit);
    allocate_int8(unit);
  }
  buckets_ = plan_buckets(units_, layout.placement(), context.bucket_bytes);
  for (Bucket& bucket : buckets_) {
    if (bucket.units.front()->held()) attach(bucket);
  }
}

void UnitRegistry::allocate_unit(size_t index) {
  Unit& unit = units_[index];
  unit.values = unit.rounded =
      large_zeros(unit.padded_size(), at::device(device_).dtype(at::kFloat));
  make_views(unit);
  allocate_int8(unit);
}

bool UnitRegistry::share_unit(size_t index, const Unit& other) {
  Unit& unit = units_[index];
  const auto form = [](const Parameter& one) { return std::tie(one.name, one.shape, one.storage); };
  if (!other.held() || other.values.device() != device_ ||
      !std::ranges::equal(unit.parameters, other.parameters, {}, form, form)) {
    return false;
  }
  unit.values = unit.rounded = other.values;
  std::ranges::copy(other.parameters, unit.parameters.begin());
  return true;
}

void UnitRegistry::attach(Bucket& bucket) {
  const int rank = layout_->world().rank();
  int64_t offset = 0;
  for (const Unit* member : bucket.units) {
    Unit& unit = units_[member->index];
    const int64_t size = unit.values.numel();
    unit.has_copies = bucket.sharding.numbers_sent() > 0;
    unit.slice = {rank};
    for (const auto [holder, begin, end] : bucket.sharding.slices()) {
      const Slice part{holder, std::max<int64_t>(begin - offset, 0), std::min(end - offset, size)};
      if (part.size() <= 0) continue;
      unit.slices.push_back(part);
      if (holder == rank) unit.slice = part;
    }
    offset += size;
  }
  bucket.values = bucket.units.front()->values.as_strided({offset}, {1});
  bucket.grads = bucket.units.front()->grads.as_strided({offset}, {1});
  bucket.hops = bucket.sharding.hops_of(rank);
}

std::vector<int64_t> UnitRegistry::state_bytes(const Placement& placement,
                                               std::span<const Bucket> buckets,
                                               at::ScalarType precision) const {
  constexpr int64_t kFloatBytes = sizeof(float);
  std::vector<int64_t> bytes(placement.ranks(), 0);
  int64_t on_all_ranks = 0;
  for (const Unit& unit : units_) {
    const auto rounded =
        static_cast<int64_t>(is_rounded(unit, precision) ? at::elementSize(precision) : 0);
    const int64_t whole =
        unit.padded_size() * (((unit.trainable ? 2 : 1) * kFloatBytes) + rounded) +
        unit.int8_bytes();
    if (!unit.expert()) {
      on_all_ranks += whole;
      continue;
    }
    for (const int rank : placement.holders(unit.expert_number)) bytes[rank] += whole;
  }
  for (int64_t& of_rank : bytes) of_rank += on_all_ranks;
  for (const Bucket& bucket : buckets) {
    for (const Slice& slice : bucket.sharding.slices())
      bytes[slice.rank] += 2 * kFloatBytes * slice.size();
  }
  return bytes;
}

int64_t UnitRegistry::snapshot_bytes(const Placement& placement, int rank) const {
  size_t bytes = 0;
  for (const Unit& unit : units_) {
    if (unit.owner_rank_in(placement) == rank) bytes += unit.snapshot_size() * sizeof(float);
  }
  return static_cast<int64_t>(bytes);
}

int64_t UnitRegistry::parameter_count() const {
  int64_t count = 0;
  for (const Unit& unit : units_) count += unit.parameter_count();
  return count;
}

}  // namespace modex
