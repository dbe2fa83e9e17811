#pragma once

#include "checkpoint/manifest.h"
#include "core/error.h"
#include "text/tokenizer.h"

namespace modex {

constexpr const char* kTokenizerFolder = "tokenizer/";

/// That of the model in `folder`, once its files have been checked.
inline TokenizerSpec read_saved_tokenizer(const Manifest& manifest,
                                          const std::filesystem::path& folder) {
  for (const auto& [file, checksum] : manifest.files) {
    if (file.starts_with(kTokenizerFolder)) verify_file(manifest.files, folder, file);
  }
  return read_tokenizer(folder / kTokenizerFolder);
}

/// Throws an InputError unless the encoder has one of its `embeddings` for every token.
inline void check_vocabulary(const Tokenizer& tokenizer, int64_t embeddings,
                             const std::string& encoder) {
  if (tokenizer.size() <= embeddings) return;
  throw InputError("the tokenizer of {} has {} pieces, but its encoder has embeddings for only {}",
                   encoder, tokenizer.size(), embeddings);
}

}  // namespace modex
