#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "data/nli/corpus.h"

namespace modex {

struct VariantEntry {
  PerSplit<int64_t> rows;
  bool derived = false;
  std::string fingerprint;
  /// Why the store lacks the variant. Empty if it has it.
  std::string absence;
};

/// What a store of pairs holds besides its rows.
struct NliCatalog {
  std::array<VariantEntry, kVariantNames.size()> variants;
  /// Rows refer to these by number. The first signature and construction are empty, for "none".
  std::vector<std::string> signatures;
  std::vector<std::string> constructions;
  std::vector<std::string> files;
  /// How many of those names the sources gave. The rest are of generated rows.
  int64_t source_signatures = 0;
  int64_t source_constructions = 0;
  int64_t skipped = 0;
  /// Of all the variants.
  std::string fingerprint;
};

std::string catalog_text(const NliCatalog& catalog);
NliCatalog parse_catalog(std::string_view text);

NliCatalog read_nli_catalog(const std::filesystem::path& store);
/// Whether the file is a store of pairs that opens.
bool is_nli_store(const std::filesystem::path& path);

}  // namespace modex
