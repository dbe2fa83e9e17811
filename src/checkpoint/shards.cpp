#include "checkpoint/shards.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "checkpoint/model_files.h"
#include "core/files.h"
#include "core/hash.h"
#include "nn/safetensors.h"

namespace modex {
namespace {

using Tensors = std::map<std::string, at::Tensor>;

/// Each parameter's part of a buffer that is laid out as the unit's values are.
Tensors parts_of(const at::Tensor& buffer, const Unit& unit, const std::string& suffix = "") {
  Tensors parts;
  for (const Parameter& parameter : unit.parameters) {
    const int64_t offset = parameter.value.storage_offset() - unit.values.storage_offset();
    parts[parameter.name + suffix] =
        buffer.narrow(0, offset, parameter.value.numel()).view(parameter.shape);
  }
  return parts;
}

Tensors moments_of(const Unit& unit, const at::Tensor& mean, const at::Tensor& variance) {
  Tensors parts = parts_of(mean, unit, ".mean");
  parts.merge(parts_of(variance, unit, ".variance"));
  return parts;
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
                               const FrozenFiles& frozen, int rank, const at::Tensor& room) {
  const bool copy = room.defined();
  int64_t used = 0;
  const auto take = [&](const at::Tensor& buffer) -> at::Tensor {
    if (!copy) return buffer;
    return room.narrow(0, std::exchange(used, used + buffer.numel()), buffer.numel()).copy_(buffer);
  };

  std::vector<Shard> shards;
  for (const Unit& unit : registry.units()) {
    if (unit.owner_rank != rank) continue;
    const auto state = std::ranges::find(optimizer, &unit, &Moments::unit);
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
    const at::Tensor values = take(unit.values);
    if (!std::isfinite(values.sum().item<float>()))
      throw Error("the weights of {} are not finite", unit.name);
    shards.push_back({unit.name, parts_of(values, unit),
                      moments_of(unit, take(state->mean), take(state->variance)), state->steps});
  }
  return shards;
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
    SafetensorsReader reader(folder / moments_file(state.unit->name));
    for (const auto& [name, part] : moments_of(*state.unit, state.mean, state.variance))
      reader.read_into(name, part);
  }
}

}  // namespace modex
