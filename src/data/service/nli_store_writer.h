#pragma once

#include <filesystem>

#include "data/nli/corpus.h"

namespace modex {

/// The file appears whole or not at all.
void write_nli_store(const std::filesystem::path& path, const ImportedPairs& corpus);

}  // namespace modex
