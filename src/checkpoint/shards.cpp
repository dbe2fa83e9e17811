#include "checkpoint/shards.h"

#include <ATen/ops/empty.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "checkpoint/model_files.h"
#include "core/files.h"
#include "core/hash.h"
#include "nn/safetensors.h"
#include "parallel/all_to_all_buffers.h"

namespace modex {
namespace {

using Tensors = std::map<std::string, at::Tensor>;

int64_t offset_of(const Parameter& parameter, const Unit& unit) {
  return parameter.value.storage_offset() - unit.values.storage_offset();
}

/// Each parameter's part of a buffer that is laid out as the unit's values are.
Tensors parts_of(const at::Tensor& buffer, const Unit& unit, const std::string& suffix = "") {
  Tensors parts;
  for (const Parameter& parameter : unit.parameters) {
    parts[parameter.name + suffix] =
        buffer.narrow(0, offset_of(parameter, unit), parameter.value.numel()).view(parameter.shape);
  }
  return parts;
}

Tensors moments_of(const Unit& unit, const at::Tensor& mean, const at::Tensor& variance) {
  Tensors parts = parts_of(mean, unit, ".mean");
  parts.merge(parts_of(variance, unit, ".variance"));
  return parts;
}

/// A whole moment on the unit's owner rank, from every holder's `own` slice of it.
at::Tensor gather_at_owner(const Unit& unit, const at::Tensor& own, Communicator& world) {
  if (!unit.has_copies) return own;
  at::Tensor whole;
  PeerBuffers messages;
  if (unit.owner_rank == world.rank()) {
    whole = own.new_empty(unit.values.sizes());
    for (const auto [rank, begin, end] : unit.slices) {
      if (rank != world.rank()) messages.receives.push_back({rank, whole.slice(0, begin, end)});
    }
    whole.slice(0, unit.slice.begin, unit.slice.end).copy_(own);
  } else if (own.numel() > 0) {
    messages.sends.push_back({unit.owner_rank, own});
  }
  world.send_receive(messages, "the optimizer's state for a checkpoint")->wait();
  world.drain();
  return whole;
}

bool copy_if_unchanged(const fs::path& from, const fs::path& to, const std::string& checksum) {
  try {
    copy_whole(from, to);
  } catch (const fs::filesystem_error&) {
    return false;
  }
  return sha256_of_file(to) == checksum;
}

}  // namespace

Shard weights_shard(const Unit& unit) { return {unit.name, parts_of(unit.values, unit)}; }

std::vector<Shard> take_shards(const UnitRegistry& registry, std::span<const Moments> optimizer,
                               const FrozenFiles& frozen, const at::Tensor& room) {
  Communicator& world = registry.layout().world();
  const bool copy = room.defined();
  int64_t used = 0;
  const auto take = [&](const at::Tensor& buffer) -> at::Tensor {
    if (!copy) return buffer;
    return room.narrow(0, std::exchange(used, used + buffer.numel()), buffer.numel()).copy_(buffer);
  };

  std::vector<Shard> shards;
  for (const Unit& unit : registry.units()) {
    const auto state = std::ranges::find(optimizer, &unit, &Moments::unit);
    at::Tensor mean;
    at::Tensor variance;
    if (state != optimizer.end()) {
      mean = gather_at_owner(unit, state->mean, world);
      variance = gather_at_owner(unit, state->variance, world);
    }
    if (unit.owner_rank != world.rank()) continue;
    if (state == optimizer.end() && unit.refitted) {
      const at::Tensor values =
          unit.values.to(at::kCPU, at::kFloat, /*non_blocking=*/false, /*copy=*/true);
      shards.push_back({.unit = unit.name, .weights = parts_of(values, unit), .refitted = true});
      continue;
    }
    if (state == optimizer.end()) {
      // A thread that reads from a GPU could block the one that feeds it.
      const bool to_host = copy && !frozen.checksums.contains(weights_file(unit.name));
      shards.push_back({unit.name, parts_of(to_host ? unit.values.cpu() : unit.values, unit)});
      continue;
    }
    shards.push_back({unit.name, parts_of(take(unit.values), unit),
                      moments_of(unit, take(mean), take(variance)), state->steps});
  }
  return shards;
}

void check_finite(std::span<const Shard> shards) {
  for (const Shard& shard : shards) {
    for (const auto& [name, weights] : shard.weights) {
      if (!shard.moments.empty() && !std::isfinite(weights.sum().item<float>()))
        throw Error("the weights of {} are not finite", shard.unit);
    }
  }
}

WrittenShard write_shard(const Shard& shard, const fs::path& folder, const FrozenFiles& frozen) {
  const std::string file = weights_file(shard.unit);
  if (!shard.moments.empty()) {
    return {shard.unit, write_safetensors(folder / file, shard.weights),
            write_safetensors(folder / moments_file(shard.unit), shard.moments), shard.steps};
  }
  const auto saved = frozen.checksums.find(file);
  if (shard.refitted || saved == frozen.checksums.end() || !fs::exists(frozen.folder / file))
    return {shard.unit, write_safetensors(folder / file, shard.weights)};
  if (!frozen.foreign) {
    link_or_copy(frozen.folder / file, folder / file);
  } else if (!copy_if_unchanged(frozen.folder / file, folder / file, saved->second)) {
    return {shard.unit, write_safetensors(folder / file, shard.weights)};
  }
  return {shard.unit, saved->second};
}

void load_moments(std::span<Moments> optimizer, const fs::path& folder,
                  const CheckpointRecord& record) {
  for (Moments& state : optimizer) {
    const auto steps = record.optimizer_steps.find(state.unit->name);
    if (steps == record.optimizer_steps.end()) continue;
    state.steps = steps->second;
    const Unit& unit = *state.unit;
    SafetensorsReader reader(folder / moments_file(unit.name));
    for (const Parameter& parameter : unit.parameters) {
      const int64_t offset = offset_of(parameter, unit);
      const int64_t begin = std::max(offset, unit.slice.begin);
      const int64_t size = std::min(offset + parameter.value.numel(), unit.slice.end) - begin;
      if (size <= 0) continue;
      const at::Tensor whole = at::empty(parameter.shape, at::kFloat);
      for (const auto& [suffix, own] :
           {std::pair(".mean", state.mean), {".variance", state.variance}}) {
        reader.read_into(parameter.name + suffix, whole);
        own.narrow(0, begin - unit.slice.begin, size)
            .copy_(whole.view(-1).narrow(0, begin - offset, size));
      }
    }
  }
}

}  // namespace modex
