#pragma once

#include <functional>
#include <optional>

#include "checkpoint/manager.h"
#include "checkpoint/shards.h"
#include "config/checkpoint.h"
#include "core/background.h"

namespace modex {

/// Saves checkpoints, one at a time. Each rank's thread writes the units that it keeps into a
/// hidden folder; once all have, rank 0's adds the lists and renames it. The threads never
/// communicate, so the main threads must call `advance` or `finish`, all together.
class CheckpointWriter {
 public:
  /// Writes the model's files other than its weights, and returns its description. It runs on
  /// rank 0's thread, and must own all that it uses.
  using Describe = std::function<Json(const std::filesystem::path& folder)>;

  struct Contents {
    int64_t step = 0;
    /// Of the checkpoint that stays however old it is.
    int64_t best_step = 0;
    /// Whether it becomes the run's model.
    bool publish = false;
    /// Whether it stays in memory until `release`, `finish` or the next save. A later model that is
    /// published before then takes its place. Only for background saves.
    bool hold = false;
    Json state;
    Describe describe;
  };

  CheckpointWriter(CheckpointManager checkpoints, const CheckpointConfig& config, Channel& channel);

  /// Takes the memory for a background save now, since touching it for the first time takes several
  /// times as long as the copy. Otherwise the first save does.
  void reserve(const UnitRegistry& registry);

  /// Says which files the frozen units were loaded from, so that they can be linked.
  void reuse_frozen_files(FrozenFiles files) { frozen_ = std::move(files); }

  /// Waits for the save before. The device must be idle.
  void save(const UnitRegistry& registry, std::span<const Moments> optimizer, Contents contents);
  /// Starts to write what is held, if anything is.
  void release();
  /// Whether this rank's thread is at work.
  bool busy() const;
  /// Takes a save to its next stage. Only when no rank is busy.
  void advance();
  /// Returns once the last save is committed.
  void finish();

 private:
  /// One rank's.
  struct Written {
    std::vector<WrittenShard> shards;
    std::string problem;
    static auto fields(auto& self) { return std::tie(self.shards, self.problem); }
  };

  void start_writing(std::vector<Shard> taken);
  void start_commit(const Written& own);
  [[noreturn]] void fail(const std::string& problem) const;

  CheckpointManager checkpoints_;
  CheckpointConfig config_;
  Channel* channel_;
  FrozenFiles frozen_;
  at::Tensor room_;
  Contents contents_;
  std::optional<std::vector<Shard>> held_;
  std::optional<Background<Written>> writing_;
  /// Only on rank 0. Its result is what went wrong.
  std::optional<Background<std::string>> committing_;
};

}  // namespace modex
