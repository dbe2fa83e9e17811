#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace modex {

struct WordVectors {
  int64_t width = 0;
  /// A row for each word that was asked for. It is zero where `found` is.
  std::vector<float> values;
  std::vector<uint8_t> found;
};

/// The file that data.embeddings names: a path, or `glove`, which is downloaded if need be.
std::filesystem::path vectors_file(const std::string& embeddings);

/// Streams a file in GloVe's text format, and keeps only the vectors of these distinct words.
WordVectors read_vectors(const std::filesystem::path& file, std::span<const std::string> words);

}  // namespace modex
