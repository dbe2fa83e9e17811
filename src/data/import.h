#pragma once

#include <filesystem>
#include <span>

#include "data/config.h"

namespace modex {

/// Merges sources into a store. It replaces an earlier store at `out`, but no other file.
void import_sources(std::span<const std::filesystem::path> sources,
                    const std::filesystem::path& out);

/// `path` itself if it is a store. A source is imported into the cache, once per content.
std::filesystem::path store_for(const std::filesystem::path& path);
/// The same for the data of a config, which is downloaded first if need be.
std::filesystem::path store_for(const DataConfig& config);

}  // namespace modex
