#pragma once

#include <filesystem>

#include "text/tokenizer.h"

namespace modex {

/// Writes the files from which transformers' AutoTokenizer gives the same ids.
void write_hub_tokenizer(const TokenizerSpec& spec, int64_t longest_sequence,
                         const std::filesystem::path& folder);

}  // namespace modex
