#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "data/nli/corpus.h"

namespace modex {

/// The files of a source: itself, or in name order a folder's *.jsonl files and those of its *.json
/// files that are named for a split. If it has neither, its *.csv and *.tsv files.
std::vector<std::filesystem::path> pair_files(const std::filesystem::path& source);

struct PairSources {
  /// With the splits that the sources give. If they give none, every variant is empty.
  ImportedPairs corpus;
  /// Whether the files are named for variants, as SCI's are.
  bool names_variants = false;
};

/// Reads JSON Lines files and tables. An empty `signature_key` is detected.
PairSources read_pair_files(std::span<const std::filesystem::path> files,
                            const std::string& signature_key, const SourceOptions& options = {});

}  // namespace modex
