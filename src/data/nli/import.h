#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "config/data.h"

namespace modex {

/// Whether a store or a source is of sentence pairs rather than utterances. It does not throw.
bool holds_pairs(const std::filesystem::path& path, const SourceOptions& options = {});

/// Merges sources into a store of pairs. It replaces an earlier store at `out`, but no other file.
/// An empty `signature_key` is detected.
void import_nli(std::span<const std::filesystem::path> sources, const std::filesystem::path& out,
                const std::string& signature_key, const SourceOptions& options = {});

/// The config's store. Its data is downloaded if need be, and a source is imported into the cache,
/// once per content.
std::filesystem::path nli_store_for(const DataConfig& config);

}  // namespace modex
