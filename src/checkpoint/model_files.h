#pragma once

#include <filesystem>
#include <string>

#include "nn/units.h"

namespace modex {

// Paths within a model or a checkpoint.
std::string weights_file(const std::string& unit);
std::string moments_file(const std::string& unit);
/// The name of the tensor that has the scale of each row of an 8-bit one.
std::string scales_of(const std::string& tensor);

/// Fills a unit from a file that has been checked.
void read_unit(const Unit& unit, const std::filesystem::path& file);
/// Fills the units that this rank holds, checking each file against the manifest.
void load_units(const UnitRegistry& registry, const std::filesystem::path& folder,
                const UnitSet& units = all_units);

/// Makes `model` the model that is in a checkpoint, sharing its files where it can. Readers see
/// the old folder or the new one, never a mixture.
void publish_model(const std::filesystem::path& checkpoint, const std::filesystem::path& model);

/// Whether `folder` holds the undamaged model of this step.
bool holds_model_of_step(const std::filesystem::path& folder, int64_t step);

}  // namespace modex
