#include "parallel/units.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/zeros.h>
#include <c10/util/accumulate.h>

#include "core/random.h"

namespace modex {
namespace {

constexpr double kInitialDeviation = 0.02;

// Every tensor starts on a cache line.
int64_t padded_size(const Parameter& parameter) {
  constexpr int64_t kLine = 16;
  return (c10::multiply_integers(parameter.shape) + kLine - 1) / kLine * kLine;
}

int64_t padded_size(const Unit& unit) {
  int64_t size = 0;
  for (const Parameter& parameter : unit.parameters) size += padded_size(parameter);
  return size;
}

void make_views(Unit& unit) {
  int64_t offset = 0;
  for (const bool decaying : {true, false}) {
    for (Parameter& parameter : unit.parameters) {
      if (parameter.decays() != decaying) continue;
      const int64_t size = c10::multiply_integers(parameter.shape);
      parameter.value = unit.values.narrow(0, offset, size).view(parameter.shape);
      if (unit.learns_here())
        parameter.grad = unit.grads.narrow(0, offset, size).view(parameter.shape);
      offset += padded_size(parameter);
    }
    if (decaying) unit.decaying = offset;
  }
}

}  // namespace

const Parameter& Unit::declare(std::string parameter_name, std::vector<int64_t> shape,
                               Parameter::Start start) {
  parameters.push_back({std::move(parameter_name), std::move(shape), start});
  return parameters.back();
}

void Unit::initialize(uint64_t seed) const {
  if (!held()) return;
  for (const Parameter& parameter : parameters) {
    if (parameter.start == Parameter::Start::kNormal) {
      // Drawn on the CPU, so that the device does not change them either.
      const auto generator =
          at::detail::createCPUGenerator(Random(seed).fork(parameter.name).next());
      parameter.value.copy_(
          at::empty(parameter.shape, at::kFloat).normal_(0, kInitialDeviation, generator));
    } else {
      parameter.value.fill_(parameter.start == Parameter::Start::kOnes ? 1 : 0);
    }
  }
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

void UnitRegistry::allocate(const Layout& layout, at::Device device,
                            const TrainableSet& trainable) {
  const auto zeros = [&](int64_t size) {
    return at::zeros({size}, at::device(device).dtype(at::kFloat));
  };
  int64_t replicated = 0;
  for (Unit& unit : units_) {
    unit.trainable = unit.trainable && trainable(unit);
    if (unit.trainable && !unit.expert()) replicated += padded_size(unit);
  }
  replicated_grads_ = zeros(replicated);

  int64_t offset = 0;
  for (Unit& unit : units_) {
    const std::optional<int> expert = unit.expert();
    unit.keeper = expert ? layout.placement().owners(*expert).front()
                         : static_cast<int>(unit.index % layout.world().size());
    if (expert && !layout.holds(*expert)) continue;
    const int64_t size = padded_size(unit);
    unit.values = zeros(size);
    if (unit.trainable) {
      unit.grads = expert ? zeros(size) : replicated_grads_.narrow(0, offset, size);
      if (!expert) offset += size;
    }
    make_views(unit);
  }
}

}  // namespace modex
