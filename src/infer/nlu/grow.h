#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "models/nlu/spec.h"

namespace modex {

/// Writes to `out` a copy of a model or a checkpoint in which each named domain has that many
/// experts. It answers as the original does. It works file by file, and needs no ranks.
NluSpec grow(const std::filesystem::path& source, const std::map<std::string, int>& experts,
             const std::filesystem::path& out);

}  // namespace modex
