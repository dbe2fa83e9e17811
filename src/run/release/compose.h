#pragma once

#include <filesystem>
#include <string>

#include "config/data.h"
#include "run/release/composition.h"

namespace modex {

/// Writes the composed model into a new folder, on one rank. A router that has to be fitted again
/// learns from `data`'s training rows, if that is given, and from the models' samples of the other
/// domains. Returns what became of the router, for people.
std::string write_composed(const Composition& composition, const std::string& data,
                           const std::filesystem::path& out, const SourceOptions& source);

}  // namespace modex
