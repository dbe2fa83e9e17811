#pragma once

#include <filesystem>
#include <span>

#include "config/data.h"
#include "text/domain.h"

namespace modex {

/// Throws unless `out` is new, or a store of either kind.
void check_import_target(const std::filesystem::path& out);
/// Where the cache keeps the store of a source's files, when they are read with these settings.
std::filesystem::path cached_store(const std::filesystem::path& source,
                                   std::span<const std::filesystem::path> files,
                                   std::string settings);

struct ImportOptions {
  /// For rows that name no domain: a mapping file, "file" or "prefix". Empty to detect the rule.
  std::string domains;
  /// Of the splits that are made.
  int seed = 0;
  SourceOptions source;
};

/// Merges sources into a store. It replaces an earlier store at `out`, but no other file.
void import_nlu(std::span<const std::filesystem::path> sources, const std::filesystem::path& out,
                const ImportOptions& options = {});

/// `path` itself if it is a store. A source is imported into the cache, once per content. Rows that
/// name no domain are matched to the `known` ones, which are those of a model, and are split as
/// their training rows were.
std::filesystem::path nlu_store_for(const std::filesystem::path& path,
                                    std::span<const Domain> known = {},
                                    const SourceOptions& options = {});
/// The same for the data of a config, which is downloaded first if need be.
std::filesystem::path nlu_store_for(const DataConfig& config, std::span<const Domain> known = {});

}  // namespace modex
