#pragma once

#include <span>
#include <string>
#include <vector>

#include "checkpoint/record.h"
#include "nn/units.h"

// One rank's part of a checkpoint: the units that it keeps.
namespace modex {

struct Shard {
  std::string unit;
  std::map<std::string, at::Tensor> weights;
  /// Empty for a frozen unit.
  std::map<std::string, at::Tensor> moments;
  int64_t steps = 0;
  /// As in Unit.
  bool refitted = false;
};

/// Only its weights, not copied.
Shard weights_shard(const Unit& unit);

/// A folder that has the frozen units' files already.
struct FrozenFiles {
  std::filesystem::path folder;
  Checksums checksums;
  /// Whether the folder is not this run's, so that anyone may overwrite it at any time.
  bool foreign = false;
};

/// Copies the trainable units into `room`, of `snapshot_bytes`, so that training may go on while
/// they are written; with no room it copies only the moments that it gathers from other ranks.
/// All ranks call it together.
std::vector<Shard> take_shards(const UnitRegistry& registry, std::span<const Moments> optimizer,
                               const FrozenFiles& frozen, const at::Tensor& room);
/// Throws if a trained weight is not finite.
void check_finite(std::span<const Shard> shards);

struct WrittenShard {
  std::string unit;
  std::string weights_checksum;
  /// Empty for a frozen unit.
  std::string moments_checksum;
  int64_t steps = 0;

  static auto fields(auto& self) {
    return std::tie(self.unit, self.weights_checksum, self.moments_checksum, self.steps);
  }
};

/// Links or copies a frozen unit's file rather than writing it again, where it can.
WrittenShard write_shard(const Shard& shard, const std::filesystem::path& folder,
                         const FrozenFiles& frozen);

/// Fills this rank's slices in `optimizer` from a checkpoint whose files have been verified.
void load_moments(std::span<Moments> optimizer, const std::filesystem::path& folder,
                  const CheckpointRecord& record);

}  // namespace modex
