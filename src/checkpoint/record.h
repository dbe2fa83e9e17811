#pragma once

#include "checkpoint/manifest.h"

namespace modex {

/// checkpoint.json: what a checkpoint has besides being a model.
struct CheckpointRecord {
  static constexpr int kVersion = 1;

  /// The training loop's, in its own terms.
  Json state;
  /// By unit. A unit that is not here starts with no moments.
  std::map<std::string, int64_t> optimizer_steps;
  /// Of the manifest, and of the optimizer's files.
  Checksums files;

  static std::filesystem::path path_in(const std::filesystem::path& folder) {
    return folder / "checkpoint.json";
  }
  static bool is_in(const std::filesystem::path& folder);
  /// It carries a checksum of its own, which this checks.
  static CheckpointRecord read(const std::filesystem::path& folder);
  /// Notes the checksum of the manifest, which must be there already.
  void write(const std::filesystem::path& folder);
};

}  // namespace modex
