#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "core/json.h"

namespace modex {

/// A model folder's manifest.json.
struct Manifest {
  static constexpr int kVersion = 1;

  /// What the model is, in its own terms.
  Json model;
  /// Every other file, by its path within the folder, with its SHA-256.
  std::map<std::string, std::string> files;

  static std::filesystem::path path_in(const std::filesystem::path& folder) {
    return folder / "manifest.json";
  }
  static Manifest read(const std::filesystem::path& folder);
  void write(const std::filesystem::path& folder) const;

  /// Throws an InputError unless `file` is listed and unchanged.
  void verify(const std::filesystem::path& folder, const std::string& file) const;
};

}  // namespace modex
