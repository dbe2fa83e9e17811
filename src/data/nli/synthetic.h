#pragma once

#include <cstdint>
#include <filesystem>

namespace modex {

/// These give examples/implicatives.jsonl.
struct SyntheticCorpus {
  int rows = 1500;
  int seed = 0;
};

/// Writes an unsplit source. It never replaces a file.
void write_synthetic_corpus(const std::filesystem::path& out, SyntheticCorpus corpus = {});

}  // namespace modex
