#pragma once

#include <filesystem>

#include "text/tokenizer.h"

namespace modex {

/// Writes the files from which transformers' AutoTokenizer gives the same ids.
void write_hub_tokenizer(const TokenizerSpec& spec, int64_t longest_sequence,
                         const std::filesystem::path& folder);

/// Writes the one file from which the tokenizers library does.
void write_tokenizer_json(const TokenizerSpec& spec, const std::filesystem::path& file);

}  // namespace modex
