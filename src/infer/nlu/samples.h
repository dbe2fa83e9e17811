#pragma once

#include <filesystem>

#include "text/samples.h"

namespace modex {

/// Those of a model folder. Empty if its owner has deleted them.
Samples read_samples(const std::filesystem::path& folder);
void write_samples(const std::filesystem::path& folder, const Samples& samples);

}  // namespace modex
