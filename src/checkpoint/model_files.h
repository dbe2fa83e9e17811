#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>

#include "parallel/units.h"

namespace modex {

/// Saves a model to one folder, again and again. Each unit is a file, written by its keeper, so no
/// rank gathers the model. Readers see the old folder or the new one, never a mixture.
class ModelWriter {
 public:
  /// Runs on rank 0: writes the model's other files into a folder, and returns its description.
  using Describe = std::function<nlohmann::ordered_json(const std::filesystem::path& folder)>;

  explicit ModelWriter(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// All ranks call it together.
  void save(const UnitRegistry& registry, Channel& channel, const Describe& describe);

 private:
  /// Returns the file's SHA-256.
  std::string write_unit(const Unit& unit, const std::filesystem::path& staged);

  std::filesystem::path folder_;
  std::map<std::string, std::string> frozen_checksums_;
};

/// Fills the units that this rank holds, checking each file against the manifest.
void load_units(const UnitRegistry& registry, const std::filesystem::path& folder);

}  // namespace modex
